"""Printing what a log or a file of utterances held that a bot does not know."""

from collections.abc import Mapping
from itertools import islice

from budwood.cli.terminal import say

_SHOWN = 8


def show_unknown(
    acts: Mapping[str, int], actions: Mapping[str, int], replies: Mapping[str, int]
) -> None:
    """Each mapping is in order, commonest first."""
    for title, counts in (("Acts", acts), ("Actions", actions)):
        if counts:
            say(f"{title} that the bot does not know: {_listed(counts)}")
    if replies:
        say(f"Replies that match none of the bot's ({sum(replies.values()):,} turns):")
        for reply, count in islice(replies.items(), _SHOWN):
            say(f"  {count:>5,}  {reply[:100]}")


def show_undeclared(labels: Mapping[str, int]) -> None:
    if labels:
        say(
            "Labels in the utterances that the bot does not declare, and will not understand: "
            + _listed(labels),
            colour="yellow",
        )


def _listed(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{name} {count:,}" for name, count in islice(counts.items(), _SHOWN))
    return listed + (f", and {len(counts) - _SHOWN} more" if len(counts) > _SHOWN else "")
