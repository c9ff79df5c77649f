"""The bot's half of a turn, as it is built: actions grounded in the state, and their words."""

from budwood.compiler.program import ActionSpec, Program, action_key
from budwood.compiler.table import Cell
from budwood.runtime.dialogue.offers import put_on_offer
from budwood.runtime.dialogue.pending import cancel
from budwood.runtime.dialogue.replies import Fields, Voice, fields
from budwood.runtime.dialogue.state import QUESTIONS, State, Turn
from budwood.runtime.model.acts import Action

_NOTHING: Fields = {}


class Response:
    """`actions` lists the parts of a sequence, and `sequences` the names that stood for them."""

    __slots__ = (
        "_done", "_started", "actions", "ended", "errors", "later", "program", "question",
        "result", "sentences", "sequences", "spared", "state", "turn", "voice", "waits",
    )  # fmt: skip

    def __init__(self, program: Program, state: State, turn: Turn, voice: Voice | None) -> None:
        self.program = program
        self.state = state
        self.turn = turn
        self.voice = voice  # None where nobody reads the words
        self.actions: list[Action] = []
        self.sequences: list[Action] = []
        self.sentences: list[str] = []
        self.question: Action | None = None
        self.result: dict[str, Cell] | None = None  # of a call made in this turn
        self.errors: list[str] = []
        self.ended = False
        self.waits = False  # for the user, before any pending action goes on
        self.later: tuple[str, ...] = ()  # the actions that wait behind the one being taken
        self.spared: tuple[str, ...] = ()  # the slots of a task whose steps are running
        self._done: set[str] = set()
        self._started: set[str] = set()

    def perform(self, key: str, values: Fields = _NOTHING) -> bool:
        """Take an action, but not the steps that it `does`. False if it is forbidden, or done."""
        if key in self._done or key in self.turn.forbidden:
            return False
        spec = self.program.actions[key]
        if spec.does and not (spec.replies or spec.replies_if or spec.calls):
            self._done.add(key)
            self.sequences.append(Action(spec.name))
        elif spec.name == "inform" and spec.slot is not None:
            for slot in dict.fromkeys((spec.slot, *self.turn.asked)):
                self._inform(slot)
        elif spec.name == "offer" and not spec.declared:
            self._offer()
        elif spec.slot in self.program.slots:
            self._ask(spec, values)
        elif self._can_say(spec):
            self._add(Action(spec.name, spec.slot), values)
        self.ended |= spec.ends
        self.waits |= spec.waits
        if spec.cancels and not spec.is_task:  # a task has done so as it started
            cancel(self.program, self.state, spec)
        if key == "nomatch":
            # The user has moved on, so "book it" must not mean what was offered before.
            self.state.offered = None
        return True

    def claim(self, key: str) -> bool:
        """Whether this is the turn's first start of a task: two rules must not make two calls."""
        first = key not in self._started and key not in self.turn.forbidden
        self._started.add(key)
        return first

    def notice(self, name: str, subject: str | None = None, reason: str = "") -> None:
        """Tell the user something that is the runtime's to tell, such as a call's failure."""
        self.actions.append(Action(name, subject))
        self.remark(name, reason=reason)

    def remark(self, name: str, **words: str) -> None:
        """Words that go with an action, and are none themselves."""
        if self.voice:
            self.sentences.append(self.voice.notice(name, self.state, **words))

    def ask_again(self, slot: str) -> None:
        """Say that a slot cannot take the value that it was given."""
        key = action_key("request", slot)
        if key not in self.turn.forbidden:
            self.remark("invalid", slot=slot)
        self.perform(key)

    def answer_after_offer(self) -> None:
        """To "a thai place, and its number", the offer also says what was asked about it."""
        state, turn, voice = self.state, self.turn, self.voice
        if not (voice and state.offered and "offer" in self._done) or self.question:
            return
        for slot, doubted in turn.asked.items():
            key, cell = action_key("inform", slot), state.offered.get(slot)
            is_due = key in self.program.actions and key not in {*self._done, *turn.forbidden}
            is_told = doubted is None and voice.tells(self.sentences, cell)
            if is_due and slot in state.offered and not is_told:
                self.sentences.append(voice.say(Action("inform", slot, cell), state, turn, {}))

    def _can_say(self, spec: ActionSpec) -> bool:
        """Guards judged the state before this turn's offer or call; these may have changed it."""
        if spec.key in self.turn.possible or spec.is_task or spec.slot is not None:
            return True
        filled = fields(self.program, self.state, self.turn).keys()
        return spec.declared and (
            not spec.replies or any(filled >= set(reply[1::2]) for reply in spec.replies)
        )

    def _ask(self, spec: ActionSpec, values: Fields) -> None:
        rivals = [value for value, _ in self.state.beliefs.get(spec.slot or "", ())[:2]]
        if spec.name == "request":
            self._add(Action("request", spec.slot), values)
        elif spec.name == "confirm" and rivals:
            self._add(Action("confirm", spec.slot, rivals[0]), values)
        elif len(rivals) == 2:
            self._add(Action("select", spec.slot, tuple(rivals)), values)

    def _inform(self, slot: str) -> None:
        key, state = action_key("inform", slot), self.state
        source = state.result if slot in state.result else state.offered or {}
        unwanted = key in self._done or key in self.turn.forbidden
        if slot in source and key in self.program.actions and not unwanted:
            self._add(Action("inform", slot, source[slot]), _NOTHING)

    def _offer(self) -> None:
        state, found, entities = self.state, self.turn.found, self.program.entities
        if found is None or entities is None or not found.count:
            return
        key = entities.key
        untried = [row for row in found.rows if row[key] not in state.rejected]
        if untried:
            same = [row for row in untried if state.offered and row[key] == state.offered[key]]
            put_on_offer(state, (same or untried)[0])
            self._add(Action("offer", None, (same or untried)[0][key]), _NOTHING)
        elif state.offered and self.turn.fits:
            # Everything has been turned down, so the user may now settle for the last one.
            state.rejected.remove(state.offered[key])
            self._done.add("offer")
            self.actions.append(Action("offer", None, state.offered[key]))
            self.remark("no_other")

    def _add(self, action: Action, values: Fields) -> None:
        self._done.add(str(action))
        self.actions.append(action)
        if action.name in QUESTIONS and action.slot is not None:
            self.question = action
        if self.voice:
            self.sentences.append(self.voice.say(action, self.state, self.turn, values))
