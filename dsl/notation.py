"""Acts in the notation of rules, as an application or a person at a terminal writes them.

This is read on every turn of a served bot, which must not pay for importing the grammar.
"""

from collections.abc import Iterator, Sequence

from budwood.dsl.diagnostics import Fault, Source
from budwood.dsl.errors import BudwoodError
from budwood.dsl.lexer import Token, read_number, tokenize
from budwood.dsl.strings import read_string
from budwood.dsl.values import Value

MAX_LENGTH = 4_000

ActParts = tuple[str, str | None, Value | None]

_FLAGS = {"true": True, "false": False}


def parse_acts(text: str) -> list[ActParts]:
    """Read acts as (intent, slot, value). A value may go without quotes if it is only words.

    >>> parse_acts('inform(food="thai", area=north), request(phone)')
    [('inform', 'food', 'thai'), ('inform', 'area', 'north'), ('request', 'phone', None)]
    """
    if len(text) > MAX_LENGTH:
        raise BudwoodError(f"acts may take {MAX_LENGTH:,} characters at most, not {len(text):,}")
    try:
        return [act for tokens in _split(list(tokenize(Source.of(text)))) for act in _acts(tokens)]
    except Fault as fault:
        span = fault.diagnostic.span
        raise _unreadable(f"{fault} (column {span.column})") from fault


def _split(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Split at the commas that stand outside brackets."""
    item: list[Token] = []
    inside = False
    for token in tokens:
        if token.kind == "unclosed":
            raise Fault("syntax", token.span, "a string is never closed")
        if token.text == "," and not inside:
            yield item
            item = []
        else:
            inside = token.text == "(" or (inside and token.text != ")")
            item.append(token)
    yield item


def _acts(tokens: Sequence[Token]) -> list[ActParts]:
    match tokens:
        case []:
            raise _unreadable("an act is missing")
        case [Token("word", intent)] | [Token("word", intent), Token(_, "("), Token(_, ")")]:
            return [(intent, None, None)]
        case [Token("word", intent), Token(_, "("), *inside, Token(_, ")")]:
            return [(intent, *_argument(argument)) for argument in _split(inside)]
        case [Token("word"), Token(_, "(") as opener, *rest] if all(t.text != ")" for t in rest):
            raise Fault("syntax", opener.span, "a bracket is never closed")
    raise Fault("syntax", tokens[0].span, "this is not an act")


def _argument(tokens: Sequence[Token]) -> tuple[str | None, Value | None]:
    match tokens:
        case []:
            raise _unreadable("a slot is missing")
        case [Token("word", slot)] if slot not in _FLAGS:
            return slot, None
        case [Token("word", slot), Token(_, "=") as sign, *value]:
            if not value:
                raise Fault("syntax", sign.span, "a value is missing")
            return slot, _value(value)
    return None, _value(tokens)


def _value(tokens: Sequence[Token]) -> Value:
    match tokens:
        case [Token("string", _, span)]:
            return read_string(span)
        case [Token("number", text, span)]:
            return read_number(text, span)
    if any(token.kind not in ("word", "number") for token in tokens):
        raise Fault("syntax", tokens[0].span, "this value needs double quotes around it")
    words = " ".join(token.text for token in tokens)
    return _FLAGS.get(words, words)


def _unreadable(cause: str) -> BudwoodError:
    example = 'inform(food="thai"), request(phone)'
    return BudwoodError(f"cannot read the acts: {cause}. Write them like this: {example}")
