"""An agenda-based user (Schatzmann et al., 2007): it answers the bot, else pursues its goal."""

from collections.abc import Mapping
from random import Random

from budwood.compiler.program import NULL
from budwood.compiler.table import Cell
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.dialogue.search import satisfies
from budwood.runtime.dialogue.state import QUESTIONS
from budwood.runtime.model.acts import Act, Action
from budwood.runtime.simulation.errands import Errand
from budwood.runtime.simulation.habits import Habits
from budwood.runtime.simulation.said import Said
from budwood.runtime.simulation.seeker import Seeker, Work
from budwood.runtime.simulation.world import Goal, World

# How much each fault of the bot's annoys. A turn without one makes up for a little.
_ASKED_AGAIN, _IGNORED, _CONTRADICTED, _RELIEF = 0.5, 1.0, 2.0, 0.5
_ASIDES = (NULL, NULL, "thankyou", "hello", "repeat")


class User:
    def __init__(self, goal: Goal, habits: Habits, world: World, rng: Random) -> None:
        self.goal = goal
        self.seeker = None if goal.constraints is None else Seeker(goal, habits, world, rng)
        self.annoyance = 0.0
        self.has_hung_up = False
        self.is_leaving = False  # has said goodbye
        self._habits, self._world, self._rng = habits, world, rng
        self._errands = list(goal.errands)  # not yet answered
        self._voiced: list[Errand] = []
        self._details: dict[str, Value] = {}  # for actions that need slots
        self._is_wronged = False  # by a call that was unwanted, or had a wrong value
        self._last: list[Act] = []
        self._last_heard: Said | None = None
        self._hurt = 0.0

    @property
    def is_served(self) -> bool:
        """Whether the dialogue is a success if it ends now."""
        if self.has_hung_up or self._is_wronged or any(e.is_owed for e in self._errands):
            return False
        return self.seeker is None or self.seeker.is_served

    def mood(self) -> list[float]:
        """How the user stands, as numbers of about unit size. The bot is never shown them."""
        habits, left = self._habits, self._habits.patience - self.annoyance
        return [
            *(left / 3, left <= _IGNORED, left <= _CONTRADICTED, self.is_leaving, self._is_wronged),
            *(habits.volunteers, habits.explains, 10 * habits.overlooks, habits.checks),
            *(len(self._errands), sum(len(errand.tasks) for errand in self._errands)),
            *(self.seeker.work_left() if self.seeker else [0.0] * len(Work._fields)),
        ]

    def answer(self, said: Said) -> list[Act]:
        """The user's next turn, or nothing if the user has gone."""
        if self.is_leaving:
            # Some say goodbye once more to a bot that goes on talking.
            return [Act("bye")] if self._rng.random() < 0.5 else []
        self._hurt = 0.0
        acts = self._reply(said, self._listen(said))
        self.annoyance = max(0.0, self.annoyance + (self._hurt or -_RELIEF))
        is_misled = self.seeker is not None and self.seeker.is_misled
        self.has_hung_up = is_misled or self.annoyance >= self._habits.patience
        self._last_heard, intents = said, self._world.intents
        if self.has_hung_up or (self.is_leaving and "bye" not in intents):
            return []
        self._last = [act for act in acts if act.intent in intents] or [Act(NULL)]
        return self._last

    def hear_last(self, said: Said) -> None:
        """Take in a reply after which there is no turn."""
        if not self.is_leaving:
            self._listen(said)

    def witness(self, task: str, values: Mapping[str, Cell]) -> None:
        """Judge a call to the application."""
        if self._is_unwanted(task) or self._mistaken(task, values):
            self._is_wronged = True

    def _listen(self, said: Said) -> list[Act]:
        """Take in offers, facts and answers. Returns the objection to them, if there is one."""
        if self._voiced:
            self._settle_errands(said)
        seeker, objection = self.seeker, list[Act]()
        if seeker is None:
            return []
        for action in said.actions:
            acts, is_contrary = list[Act](), False
            if action.name == "offer":
                acts, is_contrary = seeker.hear_offer(action.value, said.offer_shows)
            elif action.name == "nomatch":
                acts, is_contrary = seeker.hear_nomatch(said)
            elif action.name == "inform" and action.slot and said.entity is not None:
                if not seeker.is_about(said.entity):
                    acts, is_contrary = seeker.hear_offer(said.entity, ())
                if not acts and action.slot in (seeker.entity or ()):
                    acts, is_contrary = seeker.hear_fact(action.slot, action.value)
            objection = objection or acts
            self._suffer(_CONTRADICTED if is_contrary else 0.0)
        return objection

    def _reply(self, said: Said, objection: list[Act]) -> list[Act]:
        question = None
        for action in said.actions:
            if action.slot is not None and action.name in (*QUESTIONS, "amend"):
                question = action
        if self._last_heard is None:
            return self._open(question, said)
        if len(said.actions) == 1 and said.actions[0].name == "repeat":
            return self._say_again()
        if said.actions == self._last_heard.actions or self._was_ignored(said, question):
            self._suffer(0.0 if self._last[0].intent in _ASIDES else _IGNORED)
        if said.pending and self._is_unwanted(said.pending[-1]):
            if "cancel" in self._world.intents:
                return [Act("cancel")]
            question = None
        if objection:
            return objection
        return self._digress() or (self._answer(question, said) if question else self._pursue())

    def _open(self, question: Action | None, said: Said) -> list[Act]:
        greeting = [Act("hello")] if self._rng.random() < self._habits.greets else []
        if question:
            return greeting + self._answer(question, said)
        alone = greeting and "hello" in self._world.intents and self._rng.random() < 0.5
        if alone or (self.seeker is None and not self._errands):
            return [Act("hello")]
        return greeting + self._pursue()

    def _say_again(self) -> list[Act]:
        if self._last[0].intent != NULL:
            self._suffer(_ASKED_AGAIN)
            return self._last
        return self._pursue()

    def _was_ignored(self, said: Said, question: Action | None) -> bool:
        if self.seeker is not None and self.seeker.waiting:
            return self._last[-1].intent in ("request", "confirm")
        if question is None and self._last[-1].intent in ("inform", "reqalts"):
            return all(action.name in ("hello", "reqmore", "inform") for action in said.actions)
        return False

    def _digress(self) -> list[Act]:
        rng, habits = self._rng, self._habits
        if rng.random() < habits.strays:
            return [Act(rng.choice(_ASIDES))]
        if self._errands and rng.random() < habits.interrupts:
            for errand in self._errands:
                if not errand.tasks and not errand.ends:
                    return self._voice(errand)
        return []

    def _pursue(self) -> list[Act]:
        if self.seeker is not None and (acts := self.seeker.next_acts()):
            return acts
        if self._errands:
            return self._voice(self._errands[0])
        self.is_leaving = True
        return [Act("thankyou"), Act("bye")] if self._rng.random() < 0.5 else [Act("bye")]

    def _answer(self, question: Action, said: Said) -> list[Act]:
        slot, seeker, rng = question.slot or "", self.seeker, self._rng
        spec = self._world.program.slots.get(slot)
        if spec is None:
            is_read_back = slot in self._world.program.actions
            return self._check_read_back(question, said) if is_read_back else self._pursue()
        if seeker is None or said.pending or not spec.informable:
            agrees = question.name == "confirm" and self._is_right(slot, question.value)
            return [Act("affirm")] if agrees else [self._give(slot)]
        if question.name != "confirm":
            if question.name == "request" and slot in seeker.told:
                self._suffer(_ASKED_AGAIN)
            return seeker.tell(slot)
        if question.value == seeker.wish(slot) and "affirm" in self._world.intents:
            seeker.agree(slot)
            return [Act("affirm"), *seeker.volunteer()]
        if question.value == seeker.wish(slot):
            return seeker.tell(slot)
        bare = "negate" in self._world.intents and rng.random() > self._habits.explains
        return seeker.correct(slot, question.value, bare=bare)

    def _check_read_back(self, question: Action, said: Said) -> list[Act]:
        wrong = self._mistaken(question.slot or "", said.read_back)
        if question.name == "amend":
            slots = wrong or [slot for slot in said.read_back if slot in self._details][:1]
            return [self._give(slot) for slot in slots] or [Act("affirm")]
        if not wrong or self._rng.random() < self._habits.overlooks:
            return [Act("affirm")]
        explains = self._rng.random() < self._habits.explains or "negate" not in self._world.intents
        return [Act("negate"), *map(self._give, wrong if explains else ())]

    def _voice(self, errand: Errand) -> list[Act]:
        if errand not in self._voiced:
            self._voiced.append(errand)
        acts = list(errand.acts)
        self._details |= {a.slot: a.value for a in acts if a.slot and a.value is not None}
        entity = (self.seeker and self.seeker.entity) or {}
        for task in errand.tasks[:1]:
            for slot in (*task.needs, *task.accepts):
                is_news = slot not in entity and all(act.slot != slot for act in acts)
                if is_news and self._rng.random() < self._habits.volunteers:
                    acts.append(self._give(slot))
        return acts

    def _settle_errands(self, said: Said) -> None:
        heard = {str(action) for action in said.actions}
        for errand in list(self._voiced):
            if any(task.name in said.pending for task in errand.tasks):
                continue
            self._voiced.remove(errand)
            is_refused = any(f"dropped({task.name})" in heard for task in errand.tasks)
            if is_refused or not errand.is_owed or not heard.isdisjoint(errand.answers):
                self._errands.remove(errand)
            else:
                self._suffer(_ASKED_AGAIN if heard == {"repeat"} else _IGNORED)

    def _is_unwanted(self, task: str) -> bool:
        """An action that only a rule on some other act starts is the bot's own business."""
        asked_for = any(each.name == task for errand in self._voiced for each in errand.tasks)
        return task in self._world.errand_tasks and not asked_for

    def _mistaken(self, task: str, values: Mapping[str, Cell]) -> list[str]:
        spec = self._world.program.actions.get(task)
        stated = [slot for slot in spec.accepts if slot in self._details] if spec else []
        slots = (*spec.needs, *stated) if spec else ()
        return [slot for slot in slots if not self._is_right(slot, values.get(slot))]

    def _is_right(self, slot: str, value: Cell) -> bool:
        cell = self._entity().get(slot)
        if cell is not None and (value == cell or satisfies(cell, _plain(value))):
            return True
        return satisfies(value, self._detail(slot))

    def _give(self, slot: str) -> Act:
        return Act("inform", slot, self._detail(slot))

    def _detail(self, slot: str) -> Value:
        if cell := self._entity().get(slot):
            return _plain(cell)
        if slot not in self._details:
            self._details[slot] = self._rng.choice(self._world.values[slot])
        return self._details[slot]

    def _entity(self) -> Mapping[str, Cell]:
        return (self.seeker and self.seeker.entity) or self.goal.row

    def _suffer(self, hurt: float) -> None:
        self._hurt = max(self._hurt, hurt)


def _plain(cell: Cell) -> Value:
    """A cell as one value that a user could say."""
    value = cell[0] if isinstance(cell, tuple) and cell else cell
    return value if isinstance(value, Value) else DONTCARE
