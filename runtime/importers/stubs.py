"""The Python file in which a team writes the functions that an imported bot calls."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

CALLS = "calls.py"

_HEADING = '''"""The functions that bot.dm calls. Try them with `budwood chat MODEL --calls calls`.

Raise `budwood.runtime.Refused("why", slot="name")` to have a slot asked for again.
"""

from budwood.runtime import Call
'''


class Stub(NamedTuple):
    name: str
    slots: Sequence[str]
    results: Mapping[str, str | None]


def stub_file(stubs: Iterable[Stub]) -> str:
    """Every name has been through `Names`, so none can be anything but a name."""
    return "\n\n".join([_HEADING, *map(_function, stubs)])


def _function(stub: Stub) -> str:
    lines = [f"def {stub.name}(call: Call):"]
    lines += [f"    # call.slots: {', '.join(stub.slots)}"] if stub.slots else []
    return "\n".join([*lines, f"    return {dict(stub.results)!r}", ""])
