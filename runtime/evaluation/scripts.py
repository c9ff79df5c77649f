"""Running `test` blocks: scripted conversations, taken down the path that serves users."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from budwood.compiler.program import Place, Program, Rule, Script, Step, action_key
from budwood.dsl.errors import BudwoodError, InputError
from budwood.dsl.values import fold
from budwood.runtime.dialogue.agent import Agent, placeholder_calls
from budwood.runtime.dialogue.calls import Function
from budwood.runtime.dialogue.conditions import compile_condition
from budwood.runtime.dialogue.conversation import Conversation
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.evaluation.scripts_files import read_scripts
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model


@dataclass(frozen=True)
class Check:
    """A `system` step, and whether it held."""

    step: Step
    expected: tuple[str, ...]  # the whole turn's actions, with sequences spelt out
    right_actions: bool
    right_words: bool

    @property
    def passed(self) -> bool:
        return self.right_actions and self.right_words


@dataclass(frozen=True)
class Exchange:
    user: Step | None  # None for the opening
    reply: Reply
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class ScriptResult:
    script: Script
    exchanges: tuple[Exchange, ...]
    reached: frozenset[Place]  # the binding rules that fired, and the guards that held
    seconds: float

    @property
    def checks(self) -> list[Check]:
        return [check for exchange in self.exchanges for check in exchange.checks]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


@dataclass(frozen=True)
class ScriptsReport:
    results: list[ScriptResult]
    unreached: list[Rule]  # one grounding of each statement that no test reaches

    @property
    def turns(self) -> int:
        """How many `system` steps there are."""
        return sum(len(result.checks) for result in self.results)

    @property
    def passed(self) -> int:
        """How many of them held."""
        return sum(check.passed for result in self.results for check in result.checks)


def run_tests(
    model: StrPath, files: Sequence[StrPath] = (), *, calls: Mapping[str, Function] | None = None
) -> ScriptsReport:
    """Run the tests in some .dm files or, with none, those that the model was made with."""
    loaded = load_model(model)
    scripts = read_scripts(files, loaded.program) if files else loaded.program.tests
    if not scripts:
        hint = "" if files else "; name a .dm file that has some"
        raise InputError(files[0] if files else model, f"has no `test` blocks{hint}")
    return run_scripts(trial_agent(loaded, calls), scripts)


def trial_agent(model: Model, calls: Mapping[str, Function] | None = None) -> Agent:
    """An agent whose calls, unless they are given, return placeholders."""
    return Agent(model, calls=placeholder_calls(model.program) if calls is None else calls)


def run_scripts(agent: Agent, scripts: Iterable[Script]) -> ScriptsReport:
    results = [run_script(agent, script) for script in scripts]
    reached = {place for result in results for place in result.reached}
    program = agent.model.program
    return ScriptsReport(results, [r for r in statements(program) if r.place not in reached])


def statements(program: Program) -> list[Rule]:
    """The guards and binding rules as they were written: one grounding of each."""
    rules = {rule.place: rule for rule in (*program.guards, *program.rules)}
    return sorted(rules.values(), key=lambda rule: (rule.place.file, rule.place.line))


def run_script(agent: Agent, script: Script) -> ScriptResult:
    """After a step that fails, the script goes on from what the bot really did."""
    started, program = time.perf_counter(), agent.model.program
    chat, reached = agent.start(), set[Place]()
    guards = [(guard.place, compile_condition(guard.when)) for guard in program.guards]

    def note_guards(state: State, turn: Turn) -> tuple[None, str]:
        reached.update(place for place, holds in guards if holds(state, turn))
        return None, "network"

    chat.chooser = note_guards
    exchanges = []
    for user, steps in _turns(script):
        reply = chat.greeting if user is None else _take(chat, user)
        reached.update(rule.place for rule in reply.reason.rules)
        exchanges.append(Exchange(user, reply, _check(steps, reply, program)))
    return ScriptResult(script, tuple(exchanges), frozenset(reached), time.perf_counter() - started)


def _turns(script: Script) -> list[tuple[Step | None, list[Step]]]:
    turns: list[tuple[Step | None, list[Step]]] = [(None, [])]
    for step in script.steps:
        if step.speaker == "user":
            turns.append((step, []))
        else:
            turns[-1][1].append(step)
    return turns


def _take(chat: Conversation, step: Step) -> Reply:
    try:
        if step.text is not None:
            return chat.say(step.text)
        return chat.hear([Hypothesis([Act(*act) for act in step.acts])])
    except BudwoodError as error:
        raise InputError(step.place.file, str(error), step.place.line) from error


def _check(steps: Sequence[Step], reply: Reply, program: Program) -> tuple[Check, ...]:
    """Several `system` steps in a row describe one reply between them."""
    named = [key for step in steps for key in step.actions]
    # The runtime's own notices, such as `refused(book)`, count only where a step names them.
    taken = [key for key in map(str, reply.actions) if key in program.actions or key in named]
    also_asked = [key for s in reply.reason.turn.asked if (key := action_key("inform", s)) in taken]
    expected = tuple(dict.fromkeys(_spelt_out(named, program, also_asked)))
    right_actions = not named or _comparable(expected) == _comparable(taken)
    return tuple(
        Check(step, expected, right_actions, fold(step.text or "") in fold(reply.text))
        for step in steps
    )


def _spelt_out(keys: Iterable[str], program: Program, also_asked: list[str]) -> Iterator[str]:
    """Actions as a reply lists them. A sequence with no words of its own is only its parts."""
    for key in keys:
        action = program.actions.get(key)
        if action is None or not action.does or action.replies or action.replies_if or action.calls:
            yield key
        if action is not None:
            yield from _spelt_out(action.does, program, also_asked)
            yield from also_asked if action.name == "inform" else ()


def _comparable(keys: Iterable[str]) -> list[str]:
    """Order counts, except among the answers to one turn's questions."""
    runs = groupby(keys, lambda key: key.startswith("inform("))
    return [key for informs, run in runs for key in (sorted(run) if informs else run)]
