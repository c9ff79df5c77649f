"""One turn of dialogue, without the network.

Serving, simulation, replay and training all take a turn in the same two steps, so that whoever
chooses the action (a network, a batch of them, a teacher or a log) stands between:

    turn = engine.observe(state, hypotheses)
    response = engine.respond(state, turn, choice)    # a choice from turn.allowed, if turn.is_open
"""

from collections.abc import Sequence

from budwood.compiler.program import Program, all_steps
from budwood.compiler.table import Table
from budwood.runtime.dialogue import tasks
from budwood.runtime.dialogue.calls import Caller, pretend
from budwood.runtime.dialogue.conditions import user_names
from budwood.runtime.dialogue.features import add_state_features, system_feature
from budwood.runtime.dialogue.guards import Guards
from budwood.runtime.dialogue.offers import Offers
from budwood.runtime.dialogue.pending import drop
from budwood.runtime.dialogue.planning import Planner
from budwood.runtime.dialogue.replies import Voice
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.rules import Rules
from budwood.runtime.dialogue.search import Index, LiveSearch, Search
from budwood.runtime.dialogue.state import QUESTIONS, Query, State, Turn
from budwood.runtime.dialogue.tracker import track
from budwood.runtime.dialogue.vocabulary import Vocabulary
from budwood.runtime.model.acts import Action, Hypothesis


class Engine:
    """Holds no conversation's state, so it can be shared between threads."""

    def __init__(self, program: Program, table: Table | None, search: Search | None = None) -> None:
        self.program = program
        self.voice = Voice(program)
        self._given = {slot.name for slot in program.slots.values() if slot.given}
        self.index = self._offers = None
        if (entities := program.entities) and table is not None:
            searched = [slot.name for slot in program.slots.values() if slot.informable]
            self.index = Index(table, entities, searched)
            live = LiveSearch(search, program, entities) if search else None
            self._offers = Offers(program, entities.key, self.index, live)
        self.is_live = search is not None
        self.vocabulary = Vocabulary(program, self.index)
        self._guards = Guards(program)
        self._planner = Planner(program, Rules(program, self._guards))
        self._ending = {
            key
            for key, action in program.actions.items()
            if any(step.ends for step in all_steps(action, program.actions))
        }
        # A conversation remembers a value that it has heard only if a condition can ask.
        self._recalled = {
            name
            for rule in (*program.guards, *program.rules, *program.advice)
            for facts in rule.when
            for fact in facts
            if fact.kind == "earlier user"
            for name in user_names(fact)
        }

    def open(self, state: State, *, caller: Caller = pretend, speak: bool = False) -> Response:
        """The bot's opening: `hello`, unless a rule that names no act fires."""
        turn = self.silence(state)
        self._planner.plan_opening(state, turn)
        return self.respond(state, turn, None, caller=caller, speak=speak)

    def silence(self, state: State) -> Turn:
        """A turn in which the user has done nothing, and nothing is planned."""
        turn = Turn()
        self.vocabulary.hear(state, [], turn)
        turn.heard = frozenset()
        turn.found = None
        if self.index and not self.is_live and not state.known:
            turn.found = self.index.search(state, Query({}))
        turn.fits, turn.fired, turn.cancelled, turn.notices = False, [], None, []
        turn.stepping = turn.is_open = False
        self._guards.apply(state, turn)
        return turn

    def observe(self, state: State, hypotheses: Sequence[Hypothesis]) -> Turn:
        """Take in the user's acts, and work out everything but the network's choice."""
        turn = Turn()
        readings = self.vocabulary.hear(state, hypotheses, turn)
        heard = turn.heard
        if "user.restart" in heard:
            _restart(state)
        state.turn += 1
        streaks = state.streaks
        state.streaks = {name: streaks.get(name, 0) + 1 for name in heard}
        track(state, turn.hypotheses, self._given)
        if state.result:
            # What the user says now outranks what a call once returned.
            state.result = {
                s: v for s, v in state.result.items() if f"user.inform.{s}" not in heard
            }
        turn.found, turn.fits = None, False
        if offers := self._offers:
            offers.search(state, turn)
        add_state_features(state, turn, constrained=bool(offers and offers.is_constrained(state)))
        self._guards.apply(state, turn)
        self._planner.plan(state, turn, readings)
        return turn

    def respond(
        self,
        state: State,
        turn: Turn,
        choice: str | None,
        *,
        caller: Caller = pretend,
        speak: bool = False,
    ) -> Response:
        """Answer a turn. `choice` counts only if the turn is open and allows it."""
        response = self.act(state, turn, choice, caller=caller, speak=speak)
        self.remember(state, turn, [*response.actions, *response.sequences])
        return response

    def act(
        self,
        state: State,
        turn: Turn,
        choice: str | None,
        *,
        caller: Caller = pretend,
        speak: bool = False,
    ) -> Response:
        """`respond`, leaving it to the caller to say what is remembered as the bot's last turn."""
        response = Response(self.program, state, turn, self.voice if speak else None)
        self._act(response, choice, caller)
        return response

    def finish_call(self, state: State, caller: Caller) -> Response:
        """Go on with a turn that was stored in the middle of its call."""
        turn, later = self.silence(state), state.after_call
        response = Response(self.program, state, turn, self.voice)
        response.later = tuple(later)
        if state.calling is not None and tasks.settle(response, state.calling, caller):
            turn.notices = later
        turn.stepping = True
        self._act(response, None, caller)
        turn.heard = frozenset(state.streaks)
        self.remember(state, turn, [*response.actions, *response.sequences])
        return response

    def remember(self, state: State, turn: Turn, actions: list[Action]) -> None:
        """End a turn in which the bot took these actions."""
        earlier, question = state.earlier, None
        for name in turn.heard:
            if "=" not in name or name in self._recalled:
                earlier.add(name)
        for action in actions:
            earlier.add(system_feature(action.name, None))
            if action.slot is not None:
                earlier.add(system_feature(action.name, action.slot))
                question = action if action.name in QUESTIONS else question
        # After "Sorry, say that again?" the question still stands.
        if len(actions) != 1 or actions[0].name != "repeat":
            state.question = question
        state.last = actions

    def _act(self, response: Response, choice: str | None, caller: Caller) -> None:
        state, turn = response.state, response.turn
        chosen = [choice] if turn.is_open and choice is not None and choice in turn.allowed else []
        ruled = [key for rule in turn.fired for key in rule.then]
        agenda = [*ruled, *(key for key in turn.notices if key in self.program.actions), *chosen]
        endings: list[str] = []

        def take(keys: Sequence[str]) -> None:
            """The next keys of the agenda. One that ends is put off, if its turn comes."""
            del agenda[: len(keys)]
            last = [key for key in keys if key in self._ending]
            response.later = (*agenda, *endings, *last)
            if tasks.take(response, [key for key in keys if key not in last], caller):
                endings.extend(last)

        for rule in turn.fired:
            take(rule.then)
        if state.pending:
            self._drop_unwanted(response)
        if turn.invalid is not None and not endings:
            response.ask_again(turn.invalid)
        if "search_failed" in turn.notices:
            response.notice("search_failed")
        if agenda:
            take(list(agenda))
        response.later = ()
        if turn.asked:
            response.answer_after_offer()
        if endings:
            self._before_ending(response, by_rule=not self._ending.isdisjoint(ruled), caller=caller)
            tasks.take(response, endings, caller)
        if response.ended:
            # Nothing may be booked by a stray "yes" after the goodbye.
            for name in reversed(list(state.pending)):
                drop(self.program, state, name)
        elif state.pending and (turn.stepping or endings):
            if "user.null" in turn.heard and not response.actions:
                response.remark("pardon")
            tasks.step(response, caller)

    def _before_ending(self, response: Response, *, by_rule: bool, caller: Caller) -> None:
        """Whoever answers a read-back with "yes, bye" gets the call, or is told otherwise."""
        state = response.state
        if not state.pending or "user.affirm" not in response.turn.heard:
            return
        waiting = state.pending[-1]
        if state.question == Action("confirm", waiting):
            if not by_rule and tasks.is_confirmed(response):
                tasks.step(response, caller)
            else:
                response.remark("not_done")

    def _drop_unwanted(self, response: Response) -> None:
        """Drop what the user has cancelled or a guard forbids, saying so if no rule has spoken."""
        state, turn = response.state, response.turn
        unwanted = {name: "dropped" for name in state.pending if name in turn.forbidden}
        if turn.cancelled in state.pending and turn.cancelled is not None:
            unwanted[turn.cancelled] = "cancelled"
        silent = not response.actions
        for name, why in unwanted.items():
            drop(self.program, state, name)
            if silent:
                response.notice(why, name)


def _restart(state: State) -> None:
    """Forget what the user wanted. What was said, and calls of unknown outcome, are kept."""
    state.beliefs, state.known, state.confirmed = {}, {}, set()
    state.offered, state.rejected, state.excluded, state.question = None, [], [], None
    state.pending, state.owed, state.failed, state.result = [], set(), set(), {}
