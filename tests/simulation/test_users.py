"""Simulated users: what they want, how they judge, and what reaches the bot."""

from collections import Counter
from random import Random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_bots import GUIDE, ROWS, compile_text, preferring

from budwood.compiler.build import compile_file
from budwood.dsl.errors import BudwoodError
from budwood.runtime import Act
from budwood.runtime.evaluation.users import evaluate_users, measure, wilson
from budwood.runtime.language.phrasing import Phraser
from budwood.runtime.model.acts import Action
from budwood.runtime.simulation.habits import ORDINARY, TERSE, draw_habits
from budwood.runtime.simulation.logs import simulate_conversations
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.rewards import PRESETS
from budwood.runtime.simulation.runner import run
from budwood.runtime.simulation.said import Said
from budwood.runtime.simulation.simulator import Simulator
from budwood.runtime.simulation.strategy import Adviser
from budwood.runtime.simulation.user import User
from budwood.runtime.simulation.world import Goal

BOOKING = """
slot people is number
slot seating one of "inside", "outside"
intent book_table: "book a table"
intent ask_parking: "where can I park"
action book needs people accepts seating confirms calls reserve: "Booked."
action say_parking: "Behind the building."
if user book_table then book
if user ask_parking then say_parking and continue
"""
BOTS = {
    "table": GUIDE,
    "table and booking": GUIDE + BOOKING,
    "no table": "intent inform, affirm, negate, cancel, bye" + BOOKING,
    "only custom intents": 'intent hours: "when"\naction open: "Nine."\nif user hours then open',
    "nothing at all": "domain empty",
    "no way to search": 'entities places from "rows.csv" key name\nslot phone requestable\n'
    "intent request",
    "bounds and flags": 'entities places from "rows.csv" key name\n'
    "slot price informable is number\nslot wifi informable requestable is flag\n"
    "intent inform, request, bye",
    "Chinese": GUIDE.replace("domain guide", "domain guide language zh")
    + 'intent 问停车: "哪里停车"\naction 答停车: "楼后面。"\nif user 问停车 then 答停车',
    "hundreds of intents": "\n".join(
        f'intent q{n}: "question {n}"\naction a{n}: "{n}"\nif user q{n} then a{n}'
        for n in range(300)
    ),
}


def advised(bot):
    adviser = Adviser(bot.program)
    return lambda dialogues: [(r := adviser(d.state, d.turn)) and r.then[0] for d in dialogues]


def played(bot, count, user=None, **options):
    return list(run(map(Simulator(bot, user, **options).start, range(count)), advised(bot)))


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    return compile_text(tmp_path_factory.mktemp("guide"), GUIDE)


@pytest.fixture(scope="module")
def booking(tmp_path_factory):
    return compile_text(tmp_path_factory.mktemp("booking"), BOTS["no table"])


def plain_user(bot, constraints=None, requests=(), errands=()):
    """One who misses nothing, and has no whims."""
    world, rng = Simulator(bot).world, Random(0)
    habits = draw_habits(ORDINARY, rng)._replace(
        greets=0, volunteers=0, explains=1, overlooks=0, changes=0, browses=0, interrupts=0,
        strays=0, patience=3,
    )  # fmt: skip
    wanted = [errand for errand in world.errands if errand.acts[0].intent in errands]
    user = User(Goal(constraints, list(requests), wanted, {}), habits, world, rng)
    user.answer(Said([Action("hello")]))
    return user


def offer(name):
    return Said([Action("offer", None, name)], name, ["food", "area"])


@pytest.mark.parametrize(("phone", "served"), [("0444", True), ("0111", False)])
def test_an_answer_is_judged_against_the_table(guide, phone, served):
    user = plain_user(guide, {"food": "italian"}, ["phone"])
    assert user.answer(offer("Roma")) == [Act("request", "phone")]
    user.answer(Said([Action("inform", "phone", phone)], "Roma"))
    assert user.is_served == served


def test_an_offer_outside_the_goal_fails_and_is_corrected(guide):
    user = plain_user(guide, {"food": "italian"})
    assert Act("inform", "food", "italian") in user.answer(offer("Lotus"))
    assert not user.is_served
    user.answer(offer("Roma"))
    assert user.is_served


def test_answers_about_an_earlier_offer_do_not_count(guide):
    user = plain_user(guide, {"food": "thai"}, ["phone", "area"])
    user.answer(offer("Lotus"))
    user.answer(Said([Action("inform", "phone", "0111")], "Lotus"))
    user.answer(offer("Orchid"))
    user.hear_last(Said([Action("inform", "area", "south")], "Orchid"))
    assert not user.is_served


def test_unasked_facts_earn_nothing(guide):
    user = plain_user(guide, {"food": "italian"}, ["phone"])
    user.hear_last(Said([Action("offer", None, "Roma"), Action("inform", "phone", "0444")], "Roma"))
    assert not user.is_served


def test_a_bot_with_other_phone_numbers_fails_whoever_asks_for_one(guide, tmp_path):
    wrong = compile_text(tmp_path, GUIDE, ROWS.replace(",0", ",9").replace(",,", ",9,"))
    dialogues = played(wrong, 200, guide, error_rate=0)
    outcomes = {("phone" in each.user.goal.requests, each.success) for each in dialogues}
    assert outcomes == {(True, False), (False, True)}


def test_a_constraint_is_relaxed_only_after_a_true_nomatch(guide):
    for food, relaxes in ("korean", True), ("thai", False):
        user = plain_user(guide, {"food": food})
        user.answer(Said([Action("nomatch")], searched_for={"food": food}))
        assert (user.seeker.constraints != {"food": food}) == relaxes


def test_a_user_hangs_up_on_a_bot_that_repeats_itself(guide):
    user = plain_user(guide, {"food": "thai"})
    answers = [user.answer(Said([Action("reqmore")])) for _ in range(3)]
    assert answers[0] and not answers[-1]
    assert user.has_hung_up and not user.is_served


@pytest.mark.parametrize(("extra", "calls", "served"), [(0, 1, True), (1, 1, False), (0, 2, False)])
def test_a_call_is_made_once_with_the_right_values(booking, extra, calls, served):
    user = plain_user(booking, errands=["book_table"])
    (act,) = user.answer(Said([Action("request", "people")], pending=["book"]))
    assert not user.is_served
    for _ in range(calls):
        user.witness("book", {"people": act.value + extra})
        user.answer(Said([Action("book")]))
    assert user.is_served == served


@pytest.mark.parametrize("kind", BOTS)
def test_the_advice_serves_the_users_of_any_bot(kind, tmp_path):
    bot = compile_text(tmp_path, BOTS[kind])
    assert fmean(each.success for each in played(bot, 150, error_rate=0)) > 0.93


@pytest.mark.parametrize("kind", BOTS)
def test_every_act_can_be_put_into_words(kind, tmp_path):
    bot, rng, turns = compile_text(tmp_path, BOTS[kind]), Random(0), []

    def anything(dialogues):
        turns.extend(acts for each in dialogues for acts in (each.meant, each.heard[0].acts))
        return [rng.choice(sorted(each.turn.allowed - {"bye"})) for each in dialogues]

    list(run(map(Simulator(bot, error_rate=0.3).start, range(40)), anything))
    phraser, declared = Phraser(bot.program, bot.table), {"null", *bot.program.intents}
    for acts in turns:
        assert acts and {act.intent for act in acts} <= declared
        assert phraser.say(acts, rng).strip(), acts


def test_users_do_all_that_the_bot_declares(restaurant):
    bot, meant = compile_file(restaurant / "v3.dm"), []
    policy = advised(bot)

    def watch(dialogues):
        meant.extend(each.meant for each in dialogues)
        return policy(dialogues)

    list(run(map(Simulator(bot).start, range(400)), watch))
    assert {act.intent for acts in meant for act in acts} == {"null", *bot.program.intents}
    assert 0.2 < fmean(len(acts) > 1 for acts in meant) < 0.4


def test_terse_users_volunteer_less(guide):
    def acts(profile):
        simulator = Simulator(guide, profiles=[profile])
        return fmean(len(simulator.start(seed).meant) for seed in range(200))

    assert acts(TERSE) < 1.15 < 1.3 < acts(ORDINARY)


def test_errors_come_at_the_given_rate_with_overlapping_scores(guide):
    world, rng = Simulator(guide).world, Random(0)
    meant = [Act("inform", "food", "thai"), Act("request", "phone")]
    lists = [Noise(0.3).garble(meant, world, rng) for _ in range(4000)]
    right, wrong = ([each for each in lists if (each[0].acts == meant) == r] for r in (True, False))
    assert len(wrong) / len(lists) == pytest.approx(0.3, abs=0.02)
    assert fmean(each[0].score for each in right) == pytest.approx(0.87, abs=0.01)
    assert fmean(each[0].score for each in wrong) == pytest.approx(0.76, abs=0.015)
    assert 0.4 < fmean(any(h.acts == meant for h in each) for each in wrong) < 0.8
    assert Counter(len(each[0].acts) for each in wrong)[1] > len(wrong) / 3


@settings(max_examples=30)
@given(seed=st.integers(0, 2**40), rate=st.floats(0, 1), preset=st.sampled_from(sorted(PRESETS)))
def test_any_dialogue_ends_with_ranked_scores_and_the_presets_reward(guide, seed, rate, preset):
    rewards, rng = PRESETS[preset], Random(seed)
    dialogue, earned = Simulator(guide, error_rate=rate, rewards=rewards).start(seed), 0
    while not dialogue.done:
        scores = [hypothesis.score for hypothesis in dialogue.heard]
        assert scores == sorted(scores, reverse=True) and sum(scores) <= 1 + 1e-9
        earned += dialogue.step(rng.choice(sorted(dialogue.turn.allowed)))
    assert dialogue.turns <= rewards.turn_limit
    assert earned == (rewards.success if dialogue.success else rewards.failure) - dialogue.turns


@pytest.mark.parametrize("rate", [-0.1, 1.5, float("nan")])
def test_an_impossible_error_rate_is_refused(guide, rate):
    with pytest.raises(BudwoodError, match="error rate"):
        Simulator(guide, error_rate=rate)


def test_a_random_policy_mostly_fails(restaurant):
    rng, simulator = Random(0), Simulator(compile_file(restaurant / "v1.dm"))
    report = measure(
        simulator, lambda ds: [rng.choice(sorted(d.turn.allowed)) for d in ds], range(300)
    )
    assert report.success_interval[1] < 0.5


def test_a_conversation_depends_only_on_its_seed(guide):
    model = preferring(guide, "offer", "nomatch")
    few, many = (simulate_conversations(model, dialogues=n, seed=3) for n in (5, 300))
    assert few == many[:5]
    assert few != simulate_conversations(model, dialogues=5, seed=4)
    assert all(not lines[0].has_user and lines[-1].success is not None for lines in many)


def test_old_users_are_served_through_a_rename(guide, tmp_path):
    (tmp_path / "old.dm").write_text(GUIDE)
    renamed = compile_text(tmp_path, 'include "old.dm"\nslot cuisine was food\nslot tel was phone')
    assert all(each.success for each in played(renamed, 100, guide, error_rate=0))


def test_satisfaction_covers_the_users_rules_that_the_bot_lacks(guide, tmp_path):
    users = compile_text(tmp_path, GUIDE + "if user hello then repeat")
    for action, expected in ("repeat", 1), ("hello", 0):
        report = evaluate_users(preferring(guide, action), users, dialogues=50)
        assert report.rule_turns and report.satisfaction == expected
    assert evaluate_users(preferring(guide), dialogues=5).satisfaction is None


def test_the_interval_is_wilsons():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998)
    assert wilson(20, 20) == pytest.approx((0.8389, 1), abs=1e-4)
