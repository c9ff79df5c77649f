"""Answers to the bot's questions: a bare value, a hedged yes and a refusal."""

from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

_LONGEST_EDGE = 4  # words in a phrase that leads up to an answer or follows it
_LONGEST_ANSWER = 8  # in Chinese characters; another word counts for two


def core(tokens: Tokens, words: Words) -> tuple[int, int]:
    """The range of words that is left without "it's" before it, "please" after it and the like."""
    start, end = 0, len(tokens.words)
    language = words.language
    while size := _edge(tokens.words[start : end - 1], language.before_answer, at_end=False):
        start += size
    while size := _edge(tokens.words[start + 1 : end], language.after_answer, at_end=True):
        end -= size
    return start, end


def bare_answer(tokens: Tokens, words: Words, *, is_open: bool) -> tuple[int, int] | None:
    """The range of words that could be a value. An open slot has no list to measure it against."""
    start, end = core(tokens, words)
    answer = tokens.words[start:end]
    if sum(2 if word.isascii() else 1 for word in answer) > _LONGEST_ANSWER:
        return None
    # "Will Ng" is a name, though "will ng" would be neither words nor a value.
    if is_open and len(answer) > 1 and tokens.written(start, end).istitle():
        return start, end
    if words.function.intersection(answer) or (not is_open and all(map(words.is_formula, answer))):
        return None
    is_name = is_open and tokens.written(start, end).istitle()
    return None if not is_name and any(map(words.is_gibberish, answer)) else (start, end)


def is_hedged(tokens: Tokens, words: Words) -> bool:
    """Whether a "yes" in these words is less than whole: "yes, but not there", "right now?"."""
    language = words.language
    line = f" {' '.join(tokens.words)} "
    for idiom in language.idioms:
        line = line.replace(f" {idiom} ", " ")
    left = line.split()
    is_question = tokens.text.rstrip().endswith(("?", "？")) and not tokens.pauses()
    if left and (left[0] in language.questions or (is_question and left[0] not in words.decisive)):
        return True
    return not {*language.hedges, *language.negative}.isdisjoint(left)


def is_refused(tokens: Tokens, at: int, words: Words) -> bool:
    """Whether the user says not to do what this word says: "don't cancel"."""
    language, before = words.language, tokens.words[:at]
    ban = _edge(before, language.bans, at_end=True)
    is_command = ban > 0 and tokens.pause_before(at - ban)
    return is_command or _edge(before, language.refusals, at_end=True) > 0


def _edge(words: list[str], phrases: list[str], *, at_end: bool) -> int:
    sizes = range(min(_LONGEST_EDGE, len(words)), 0, -1)
    return next((n for n in sizes if " ".join(words[-n:] if at_end else words[:n]) in phrases), 0)
