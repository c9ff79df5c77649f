"""Logs of the Second Dialog State Tracking Challenge (Henderson, Thomson and Williams, 2014).

A DSTC2 turn is a prompt and the caller's answer. A turn of ours is what the caller said and the
system's answer, so each one pairs an input with the next turn's output.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from budwood.compiler.program import NULL
from budwood.dsl.errors import InputError
from budwood.dsl.values import Value
from budwood.runtime.importers.json_files import read_json
from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.logs import LogTurn, write_logs

_FORMAT = "in the format of DSTC2"
_SEARCHABLE = frozenset({"area", "food", "name", "pricerange"})


class _Act(Struct):
    act: str
    slots: list[tuple[str, Value]]


class _Words(Struct, rename="kebab"):
    asr_hyp: str


class _Reading(Struct, rename="kebab"):
    slu_hyp: list[_Act]
    score: float


class _Heard(Struct, rename="kebab"):
    asr_hyps: list[_Words]
    slu_hyps: list[_Reading]


class _Input(Struct):
    live: _Heard


class _Output(Struct, rename="kebab"):
    dialog_acts: list[_Act]
    transcript: str | None = None


class _Turn(Struct):
    output: _Output
    input: _Input


class _Log(Struct, rename="kebab"):
    session_id: str
    turns: list[_Turn]


class _Feedback(Struct):
    success: bool | None = None


class _Task(Struct):
    feedback: _Feedback


class _Label(Struct, rename="kebab"):
    task_information: _Task


@dataclass(frozen=True)
class Imported:
    conversations: int
    turns: int


def import_dstc2(path: StrPath, output: StrPath, *, flist: StrPath | None = None) -> Imported:
    """Write the calls under `path`, or those of them that `flist` names, as one log."""
    calls = find_calls(path, flist)
    sources = (call / name for call in calls for name in ("log.json", "label.json"))
    refuse_overwrite(output, [flist, *sources])
    turns = write_logs(output, (turn for call in calls for turn in _read_call(call)))
    return Imported(len(calls), turns)


def find_calls(path: StrPath, flist: StrPath | None = None) -> list[Path]:
    """The folder of each call. `path` is the unpacked corpus, or its `data` folder."""
    root = Path(path)
    if not root.is_dir():
        raise InputError(path, "is not a folder; unpack the corpus, and give its folder")
    if flist is None:
        calls = sorted(log.parent for log in root.rglob("log.json"))
    else:
        calls = list(
            dict.fromkeys(_listed(root / "data" if (root / "data").is_dir() else root, flist))
        )
    if not calls:
        raise InputError(flist or path, "has no calls: each is a folder with a log.json")
    return calls


def _listed(data: Path, flist: StrPath) -> Iterator[Path]:
    try:
        lines = Path(flist).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(flist, "is not UTF-8 text; expected one call's folder a line") from error
    for number, line in enumerate(lines, 1):
        if name := line.strip():
            if not (data / name / "log.json").is_file():
                raise InputError(flist, f"there is no call {name!r} in {data}", number)
            yield data / name


def _read_call(folder: Path) -> list[LogTurn]:
    log = read_json(folder / "log.json", _Log, _FORMAT)
    turns = [LogTurn(log.session_id)] if log.turns else []
    for turn in log.turns:
        turns[-1] = _answered(turns[-1], turn.output)
        heard = turn.input.live
        text = heard.asr_hyps[0].asr_hyp if heard.asr_hyps else ""
        turns.append(LogTurn(log.session_id, text, [_hypothesis(each) for each in heard.slu_hyps]))
    if turns and (label := folder / "label.json").exists():
        success = read_json(label, _Label, _FORMAT).task_information.feedback.success
        turns[-1] = replace(turns[-1], success=success)
    return turns


def _hypothesis(reading: _Reading) -> Hypothesis:
    acts = [act for each in reading.slu_hyp for act in _split(each)]
    return Hypothesis(acts or [Act(NULL)], reading.score)


def _split(act: _Act) -> list[Act]:
    """One act for each slot. `request(slot=s)` asks for s, and `this` is the slot asked about."""
    acts = [
        Act(act.act, str(value))
        if slot == "slot"
        else Act(act.act, None if slot == "this" else slot, value)
        for slot, value in act.slots
    ]
    return acts or [Act(act.act)]


def _answered(turn: LogTurn, output: _Output) -> LogTurn:
    said: dict[str, list[Act]] = {}
    for act in output.dialog_acts:
        said.setdefault(act.act, []).extend(_split(act))
    best = turn.user[0].acts if turn.user else ()
    asked = {act.slot for act in best if act.intent in ("request", "confirm")}
    entity = said["offer"][0].value if "offer" in said else None
    return replace(turn, system=[_action(said, asked)], reply=output.transcript, entity=entity)


def _action(said: dict[str, list[Act]], asked: set[str | None]) -> Action:
    """The one action that stands for a system turn: the first of these that applies."""
    if "canthelp" in said:
        return Action("nomatch")
    if requests := said.get("request"):
        return Action("request", requests[0].slot)
    if doubts := said.get("expl-conf"):
        return Action("confirm", doubts[0].slot, doubts[0].value)
    if rivals := said.get("select"):
        values = tuple(rival.value for rival in rivals if rival.value is not None)
        return Action("select", rivals[0].slot, values)
    if offers := said.get("offer"):
        # An offer also repeats the constraints as informs. Those answer no question.
        for fact in said.get("inform", ()):
            if fact.slot in asked or fact.slot not in _SEARCHABLE:
                return Action("inform", fact.slot, fact.value)
        return Action("offer", value=offers[0].value)
    if "welcomemsg" in said:
        return Action("hello")
    return Action("reqmore" if "reqmore" in said else "repeat")
