"""How long jobs report on themselves. Library code never prints."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # a stage, and the share of it that is done


def no_progress(stage: str, share: float) -> None:
    pass
