"""Generate logs.jsonl: scripted callers, a noisy parser and a rule-based "legacy" bot.

Run `python make_logs.py`. It uses none of Budwood's own policy or simulator, so the log is what
another system might have left behind.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from random import Random

from msgspec.structs import replace

from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.logs import LogTurn, write_logs

HERE = Path(__file__).parent
PLACES = list(csv.DictReader((HERE / "restaurants.csv").read_text("utf-8").splitlines()))
SEARCHED = ("food", "area", "pricerange")
VALUES = {slot: sorted({place[slot] for place in PLACES}) for slot in SEARCHED}
CONVERSATIONS = 200
MAX_TURNS = 14
SURE = 0.55  # below this score, the legacy bot checks what it heard

WORDS = {
    "hello": ["hello", "hi there", "good evening"],
    "bye": ["bye", "goodbye", "that's all, bye"],
    "thankyou": ["thanks", "thank you", "great, thanks"],
    "affirm": ["yes", "that's right", "yes please"],
    "negate": ["no", "no, sorry"],
    "reqalts": ["anything else?", "is there another one", "what else is there"],
    "null": ["um", "hang on a second", "sorry, the dog was barking"],
    "dontcare": ["I don't mind", "any", "it doesn't matter"],
    "inform food": ["{} food", "{}", "somewhere that does {} food"],
    "inform area": ["in the {}", "in the {} of town", "somewhere in the {}"],
    "inform pricerange": ["something {}", "in the {} price range"],
    "request food": ["what kind of food is it", "what do they serve"],
    "request area": ["what part of town is that", "which area is it in"],
    "request pricerange": ["what's the price range", "how much does it cost"],
    "request phone": ["what's the phone number", "can I have their number", "phone number please"],
    "request address": ["what's the address", "where is it", "address please"],
    "confirm food": ["do they serve {} food?", "is it {}?"],
    "confirm area": ["is it in the {}?", "is that in the {} of town?"],
    "confirm pricerange": ["is it {}?", "is it in the {} price range?"],
}
OPENERS = ["", "", "I'm looking for ", "I'd like ", "can you find me "]


class LegacyBot:
    """Asks for the food and the area, checks what it half heard, and offers the first match."""

    def __init__(self) -> None:
        self.wanted: dict[str, str] = {}
        self.offers: list[dict[str, str]] = []
        self.last = Action("hello")

    def answer(self, heard: Hypothesis) -> Action:
        self.last = self._choose(heard)
        return self.last

    def _choose(self, heard: Hypothesis) -> Action:
        first = heard.acts[0]
        if first.intent == "null":
            return Action("repeat")
        if heard.acts[-1].intent == "bye":
            return Action("bye")
        if first.intent == "thankyou":
            return Action("reqmore")
        if first.intent == "request" and first.slot and self.offers:
            return Action("inform", first.slot, self.offers[-1][first.slot])
        for act in heard.acts:
            if act.intent == "inform" and (slot := act.slot or self.last.slot):
                self.wanted[slot] = str(act.value)
                self.offers = []
        if first.intent == "inform" and first.slot and heard.score < SURE:
            return Action("confirm", first.slot, first.value)
        return self._search()

    def _search(self) -> Action:
        matches = [place for place in PLACES if fits(place, self.wanted)]
        if not matches:
            return Action("nomatch")
        missing = [slot for slot in ("food", "area") if slot not in self.wanted]
        if missing and len(matches) > 1:
            return Action("request", missing[0])
        self.offers.append(matches[len(self.offers) % len(matches)])
        return Action("offer", value=self.offers[-1]["name"])


def fits(place: dict[str, str], wanted: dict[str, str]) -> bool:
    return all(value in ("dontcare", place[slot]) for slot, value in wanted.items())


def caller(goal: dict[str, str], bot: LegacyBot, rng: Random) -> Iterator[list[Act]]:
    """What a caller means in each turn, having seen the bot's last action."""

    def tell(slot: str) -> Act:
        return Act("inform", slot, goal[slot]) if slot in goal else Act("inform", None, "dontcare")

    if rng.random() < 0.15:
        yield [Act("hello")]
    opening = [tell(slot) for slot in rng.sample(list(goal), rng.randint(1, len(goal)))]
    if rng.random() < 0.25:  # first asks for something that may not exist
        opening = [Act("inform", "food", rng.choice(VALUES["food"])), *map(tell, list(goal)[1:])]
    yield opening
    while not (bot.last.name == "offer" and fits(bot.offers[-1], goal)):
        slot = bot.last.slot
        if slot and bot.last.name == "request":
            yield [tell(slot)]
        elif slot and bot.last.name == "confirm":
            yield [Act("affirm")] if bot.last.value == goal[slot] else [Act("negate"), tell(slot)]
        else:
            yield [tell(slot) for slot in goal if bot.wanted.get(slot) != goal[slot]]
    if rng.random() < 0.3 and sum(fits(place, bot.wanted) for place in PLACES) > 1:
        yield [Act("reqalts")]
    if rng.random() < 0.3:
        slot = rng.choice(["area", *SEARCHED])
        yield [Act("confirm", slot, rng.choice([bot.offers[-1][slot], *VALUES[slot]]))]
        if rng.random() < 0.6:
            yield [Act("request", slot)]
    for slot in dict.fromkeys(rng.choices(["phone", "address", *SEARCHED], [4, 4, 1, 1, 1], k=2)):
        yield [Act("request", slot)]
    if rng.random() < 0.25:
        yield [Act("thankyou")]
    yield [Act("thankyou"), Act("bye")] if rng.random() < 0.5 else [Act("bye")]


def put_into_words(acts: list[Act], rng: Random) -> str:
    phrases = []
    for act in acts:
        key = "dontcare" if act.value == "dontcare" else f"{act.intent} {act.slot or ''}".strip()
        phrases.append(rng.choice(WORDS[key]).format(act.value))
    opener = rng.choice(OPENERS) if acts[0].intent == "inform" and acts[0].slot else ""
    return opener + ", ".join(phrases)


def parse(acts: list[Act], rng: Random) -> list[Hypothesis]:
    """The legacy parser's n-best list. It knows no `confirm`, and mixes up values."""
    first = acts[0]
    if first.intent in ("confirm", "null"):
        return [Hypothesis([Act("null")])]
    if rng.random() < 0.5:
        return [Hypothesis(acts, round(rng.uniform(0.85, 1), 2))]
    rival = [Act("null")]
    score = round(rng.uniform(0.6, 0.9), 2)
    if first.intent == "inform" and first.slot:
        others = [value for value in VALUES[first.slot] if value != first.value]
        rival = [replace(first, value=rng.choice(others)), *acts[1:]]
        if rng.random() < 0.35:
            score = round(rng.uniform(0.4, SURE - 0.01), 2)
            acts, rival = (rival, acts) if rng.random() < 0.4 else (acts, rival)
    return [Hypothesis(acts, score), Hypothesis(rival, round(min(1 - score, score) * 0.6, 2))]


def converse(name: str, rng: Random) -> list[LogTurn]:
    place = rng.choice(PLACES)
    goal = {slot: place[slot] for slot in SEARCHED if slot == "food" or rng.random() < 0.65}
    bot = LegacyBot()
    turns = [LogTurn(name, system=[bot.last])]
    understood = True
    for meant in caller(goal, bot, rng):
        for acts in ([[Act("null")]] if rng.random() < 0.03 else []) + [meant]:
            heard = parse(acts, rng)
            action = bot.answer(heard[0]) if acts is meant else Action("repeat")
            turns.append(LogTurn(name, put_into_words(acts, rng), heard, [action]))
        understood &= meant[0].intent != "confirm"
        if len(turns) > MAX_TURNS:
            break
    turns[-1] = replace(turns[-1], success=understood and bot.last.name == "bye")
    return turns


if __name__ == "__main__":
    random = Random(0)
    conversations = (converse(f"c{number}", random) for number in range(1, CONVERSATIONS + 1))
    write_logs(HERE / "logs.jsonl", (turn for turns in conversations for turn in turns))
