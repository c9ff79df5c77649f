"""The lists in a JSON document, item by item: all at once, they take many times its size."""

import json
import re
from collections.abc import Iterator

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_UP_TO_LIST = rf'(?:[^\["]++|{_STRING})*+\['
_FLAT_OBJECT = rf'\s*+\{{(?:[^{{}}"]++|{_STRING})*+\}}\s*+'


def starts_with_more_objects(text: str, most: int) -> bool:
    """Whether the first list plainly does. Quicker than parsing, but blind to nested objects."""
    return re.match(rf"{_UP_TO_LIST}(?:{_FLAT_OBJECT},){{{most}}}+{_FLAT_OBJECT}", text) is not None


class JsonLists:
    """Steps over the outermost brackets, and leaves what is in them to `json`, with its errors."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def each(self) -> Iterator[tuple[str | None, Iterator[object]]]:
        """The document itself if it is a list, or else each list that it holds, with its name.

        Items that are left unread when the next list is asked for are skipped.
        """
        if self._next() == "[":
            yield from self._list(None)
        elif self._next() == "{":
            for _ in self._members("}"):
                if self._next() != '"':
                    raise self._error("Expecting property name enclosed in double quotes")
                name = str(self._value())
                self._pass(":")
                if self._next() == "[":
                    yield from self._list(name)
                else:
                    self._value()
        else:
            self._value()
        if self._next():
            raise self._error("Extra data")

    def _list(self, name: str | None) -> Iterator[tuple[str | None, Iterator[object]]]:
        items = (self._value() for _ in self._members("]"))
        yield name, items
        for _ in items:
            pass

    def _members(self, closer: str) -> Iterator[None]:
        """Stop at each member of the list or object that opens here, for the caller to read."""
        self._at += 1
        if self._next() != closer:
            yield
            while self._next() != closer:
                self._pass(",")
                yield
        self._at += 1

    def _value(self) -> object:
        self._next()
        value, self._at = _DECODER.raw_decode(self._text, self._at)
        return value

    def _next(self) -> str:
        """The next character that is not space, or nothing at the end."""
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._text[self._at : self._at + 1]

    def _pass(self, mark: str) -> None:
        if self._next() != mark:
            raise self._error(f"Expecting {mark!r} delimiter")
        self._at += 1

    def _error(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self._at)
