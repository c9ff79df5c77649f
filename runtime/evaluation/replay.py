"""Taking a bot through logged conversations.

Each turn goes down the path that serves users, up to the network's choice. Then the conversation
goes on from what the log says that the bot did, so that two models see the same history.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from budwood.compiler.program import ActionSpec, Program, Rule, action_key
from budwood.compiler.table import Table
from budwood.dsl.syntax import NOTICES
from budwood.dsl.values import Value
from budwood.runtime.dialogue.calls import Caller, Outcome, pretend
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.listening import listen
from budwood.runtime.dialogue.offers import put_on_offer
from budwood.runtime.dialogue.pending import cancel
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.state import Request, State, Turn
from budwood.runtime.evaluation.legacy import ReplyMatcher
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Action, Hypothesis
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part


@dataclass(slots=True)
class Step:
    """A replayed turn of the user's."""

    log: LogTurn
    heard: list[Hypothesis]  # as logged or parsed, before the bot's reading of them
    turn: Turn
    before: State | None  # the state that the turn began in, if it was asked for
    scripted: tuple[str, ...]  # what this bot does here without its network
    logged: list[Action] | None  # what the logged bot did, as far as this bot can express it
    question: Action | None  # the bot's, which the turn answers
    stand_in: str | None = None  # the choice that was made where the log has no answer


class Replayer:
    def __init__(
        self,
        program: Program,
        table: Table | None,
        language: Part,
        network: Network | None = None,
        advice: Callable[[State, Turn], Rule | None] | None = None,
    ) -> None:
        """The advice, or else the network, answers the turns whose answer was not logged."""
        self.engine = Engine(program, table)
        self.program = program
        self.unknown_acts: Counter[str] = Counter()
        self.unknown_actions: Counter[str] = Counter()
        self.unmatched_replies: Counter[str] = Counter()
        self._table, self._language, self._network = table, language, network
        self._advice = advice
        self._sequences = {
            action.does: key
            for key, action in program.actions.items()
            if action.does and not action.is_task
        }
        self._known = lru_cache(maxsize=8192)(self.engine.vocabulary.action)
        self._parse = lru_cache(maxsize=65536)(self._parse_text)

    @classmethod
    def of(cls, model: Model, program: Program | None = None) -> "Replayer":
        return cls(program or model.program, model.table, model.language, model.network)

    @cached_property
    def parser(self) -> Parser:
        return Parser(self._language, self.program, self._table)

    @cached_property
    def _matcher(self) -> ReplyMatcher:
        return ReplyMatcher(self.program)

    def replay(self, conversation: Sequence[LogTurn], *, keep_states: bool = False) -> list[Step]:
        """One step for each line in which the user speaks."""
        state, steps = State(), list[Step]()
        self.engine.open(state)
        memory, remembered = None, 0
        for log in conversation:
            if not log.has_user:
                self._overrule(state, log, self._logged(log), self.engine.silence(state))
                continue
            step = self.observe(state, log, keep_state=keep_states)
            steps.append(step)
            for act in step.turn.unknown:
                self.unknown_acts[action_key(act.intent, act.slot)] += 1
            if step.logged is None and self._advice:
                rule = self._advice(state, step.turn)
                step.stand_in = rule.then[0] if rule else None
            elif step.logged is None and self._network and log is not conversation[-1]:
                network = self._network
                memory = network.blank() if memory is None else memory
                for earlier in steps[remembered:]:
                    features = network.encoding.vector(earlier.turn.features)
                    scores, memory = network.step(features, memory)
                step.stand_in = network.encoding.choose(scores, step.turn.allowed)
                remembered = len(steps)
            self.answer(state, step)
        return steps

    def observe(self, state: State, log: LogTurn, *, keep_state: bool = False) -> Step:
        before = state.copy() if keep_state else None
        heard = log.user if log.user is not None else self._parse(log.text or "", state.question)
        question, turn = state.question, self.engine.observe(state, heard)
        return Step(log, heard, turn, before, (), self._logged(log), question)

    def answer(self, state: State, step: Step) -> None:
        """End a turn as the log did or, where it does not say, as this bot would."""
        turn, log = step.turn, step.log
        is_scripted = turn.fired or state.pending or not turn.is_open
        if step.logged is None:
            if is_scripted:
                step.scripted = tuple(map(str, self.engine.act(state.copy(), turn, None).actions))
            self.engine.respond(state, turn, step.stand_in)
            return
        unseen: list[Action] = []  # tasks that have finished, of which a log shows only the steps
        if is_scripted:
            offered = state.offered
            response = self.engine.act(state, turn, None, caller=_logged_caller(log))
            step.scripted = tuple(map(str, response.actions))
            state.offered = offered
            unseen = [a for a in response.sequences if self.program.actions[a.name].is_task]
        for key in (key for key in map(str, step.logged) if key not in step.scripted):
            cancel(self.program, state, self.program.actions[key])
        self._overrule(state, log, [*unseen, *step.logged], turn)

    def choice(self, step: Step) -> str | None:
        """The one action that a network would have had to choose to answer as the log did."""
        if step.logged is None:
            return step.stand_in
        keys = tuple(key for key in map(str, step.logged) if key not in step.scripted)
        return self._sequences.get(keys) or next(iter(keys), None)

    def _parse_text(self, text: str, question: Action | None) -> list[Hypothesis]:
        return listen(self.parser, self.program, question, text)

    def _logged(self, log: LogTurn) -> list[Action] | None:
        if log.system is None:
            if log.reply is None:
                return None
            if (matched := self._matcher.match(log.reply)) is None:
                self.unmatched_replies[log.reply] += 1
            return list(matched or ())
        actions = []
        for logged in log.system:
            if action := self._known(logged):
                spec = self.program.actions[str(action)]
                parts = map(self.program.actions.__getitem__, () if spec.is_task else spec.does)
                actions += [Action(part.name, part.slot) for part in parts] or [action]
            elif logged.name not in NOTICES:
                self.unknown_actions[str(logged)] += 1
        return actions

    def _overrule(
        self, state: State, log: LogTurn, logged: list[Action] | None, turn: Turn
    ) -> None:
        if logged is None:
            return
        actions = [self._ground(action, state) for action in logged]
        named = [log.entity, *(action.value for action in actions if action.name == "offer")]
        for key in (key for key in named if isinstance(key, Value)):
            if self.engine.index and (row := self.engine.index.entity(key)):
                put_on_offer(state, row)
                break
        else:
            if len(named) > 1 and turn.found and turn.found.rows:
                Response(self.program, state, turn, None).perform("offer")
        if Action("nomatch") in actions and not turn.fits:
            state.offered = None
        if self._sequences:
            keys = tuple(map(str, actions))
            ends = (keys[at:] for at in range(len(keys)))
            actions += [Action(self._sequences[end]) for end in ends if end in self._sequences][:1]
        self.engine.remember(state, turn, actions)

    def _ground(self, action: Action, state: State) -> Action:
        """A confirmation is of the logged value, in this bot's spelling, or of the likeliest."""
        slot = self.program.slots.get(action.slot or "")
        if action.name != "confirm" or slot is None:
            return action
        if isinstance(action.value, Value):
            return Action("confirm", slot.name, self.engine.vocabulary.value(slot, action.value))
        belief = state.beliefs.get(slot.name)
        return Action("confirm", slot.name, belief[0][0] if belief else None)


def _logged_caller(log: LogTurn) -> Caller:
    def call(action: ActionSpec, request: Request) -> Outcome:
        names = {logged.name for logged in log.system or ()}
        if "refused" in names:
            asked = (a.slot for a in log.system or () if a.name == "request")
            return Outcome("refused", slot=next(asked, None))
        if names & {"failed", "timeout"}:
            return Outcome("failed")
        result = pretend(action, request).result
        logged = {
            n: v for n, v in (log.result or {}).items() if n in result and isinstance(v, Value)
        }
        return Outcome("done", result | logged)

    return call
