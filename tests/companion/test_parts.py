"""The papers' teachers, heuristics and strategies, each against what its paper says."""

import numpy as np
import pytest
from small_bots import GUIDE, compile_text, heard

from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.state import State
from budwood.runtime.learning.companion.agent_aware import (
    THRESHOLD,
    WINDOW,
    AgentAware,
    Certainty,
    teacher_probability,
)
from budwood.runtime.learning.companion.dqn import BATCH, DQN, Proposal, with_next
from budwood.runtime.learning.companion.experience import Episode, Move, Pool, Scribe, tabulate
from budwood.runtime.learning.companion.heuristics import Consultant, Heuristic
from budwood.runtime.learning.companion.rota import EXPLORER, TEACHER, Rota
from budwood.runtime.learning.companion.scheme import Scheme
from budwood.runtime.learning.companion.strategies import PRAISE, Advised, PredictedCritique
from budwood.runtime.learning.companion.teachers import Question, Rationed, RulesTeacher

R1 = "advise if confidence(slot) >= 0.1 and confidence(slot) < 0.6 then confirm(slot)\n"
# Of a slot with a belief of 0.1 or more, "b1 < b_none" is "not known".
R1_STAR = """advise if confidence(food) >= 0.1 and confidence(food) < 0.6 then confirm(food)
advise if confidence(slot) >= 0.1 and not known(slot) then confirm(slot) for slot in area, price
"""
R4 = """advise if known(food) and not known(price) and not known(area) then request(area)
advise if known(price) and not known(food) and not known(area) then request(area)
"""
R2_R3 = "advise if known(slot) then offer\nadvise if not known(slot) then request(slot)\n"


@pytest.mark.parametrize(
    ("advice", "action"),
    [
        (R1 + R2_R3, "confirm(price)"),
        (R1 + R4 + R2_R3, "confirm(price)"),
        (R1_STAR + R2_R3, "offer"),
        (R1_STAR + R4 + R2_R3, "request(area)"),
    ],
)
def test_the_rule_teacher_on_the_papers_worked_example(tmp_path, advice, action):
    rows = "name,food,area,phone,price\nA,french,east,1,cheap\nB,chinese,west,2,expensive\n"
    bot = compile_text(tmp_path, f"{GUIDE}slot price informable\n{advice}", rows)
    engine, state = Engine(bot.program, bot.table), State()
    beliefs = {
        "area": {"east": 0.09, "west": 0.04, "centre": 0.01},
        "food": {"chinese": 0.08, "french": 0.02},
        "price": {"cheap": 0.5, "expensive": 0.2},
    }
    for slot, values in beliefs.items():
        turn = engine.observe(state, heard(*((b, "inform", slot, v) for v, b in values.items())))
    assert RulesTeacher(bot.program).answer(Question("c", state, turn)).action == action


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Lesson:
    """A turn in which the teacher would offer."""

    def __init__(self, folder):
        bot = compile_text(folder, GUIDE + "advise offer")
        self.program, self.teacher, state = bot.program, RulesTeacher(bot.program), State()
        turn = Engine(bot.program, bot.table).observe(state, heard((1, "inform", "food", "thai")))
        self.question, self.scribe = Question("c", state, turn), Scribe(bot.program)
        self.encoding = self.scribe.encoding

    def consultant(self, scheme, budget):
        return Consultant(Rationed(self.teacher.answer, budget, "teacher"), scheme, self.encoding)

    def attempt(self, strategy, action, rng):
        move = self.scribe.move(1, self.question.turn, action)._replace(advised=-1)
        proposal = Proposal(move.action, np.zeros(len(move.allowed)), 0)
        return strategy.intervene(self.question, move, proposal, rng)

    def store(self, strategy, move, rng):
        episode = Episode(moves=(move,), turns=1)
        strategy.store(episode, tabulate(episode, True), rng)


@pytest.fixture
def lesson(tmp_path):
    return Lesson(tmp_path)


@pytest.mark.parametrize(
    ("strategy", "own", "made", "extra"),
    [
        ("ca", "offer", "offer", PRAISE),
        ("ca", "reqmore", "reqmore", -PRAISE),
        ("ea", "reqmore", "offer", 0),
        ("eapc", "reqmore", "offer", PRAISE),
    ],
)
def test_a_taught_turn_and_then_one_past_the_budget(lesson, rng, strategy, own, made, extra):
    scheme = Scheme(strategy)
    teaching = Advised(lesson.consultant(scheme, 1), scheme)
    taught, untaught = (lesson.attempt(teaching, own, rng) for _ in range(2))
    assert (lesson.encoding.actions[taught.action], taught.extra) == (made, extra)
    assert (lesson.encoding.actions[untaught.action], untaught.extra) == (own, 0)


def test_the_predictor_goes_on_judging_when_the_budget_is_spent(lesson, rng):
    scheme = Scheme("eapc")
    teaching = PredictedCritique(lesson.consultant(scheme, 101), scheme, lesson.program, rng)
    for action in ["reqmore"] * 102 + ["offer"]:
        lesson.store(teaching, lesson.attempt(teaching, action, rng), rng)
    assert teaching.pool.in_order()["extra"][-2:] == pytest.approx([-PRAISE, PRAISE], rel=0.1)


@pytest.mark.parametrize(
    ("name", "gap", "prospect", "fires"),
    [
        ("early", 0.0, 9.0, True),
        ("sit", 6 / 30, 0.5, True),
        ("sit", 4 / 30, 0.5, False),
        ("sut", 9 / 30, 0.5, True),
        ("sut", 11 / 30, 0.5, False),
        ("fpt", 0.0, 0.59, True),
        ("fpt", 0.0, 0.61, False),
        ("sut&fpt", 9 / 30, 0.59, True),
        ("sut&fpt", 11 / 30, 0.59, False),
        ("sut&fpt", 9 / 30, 0.61, False),
    ],
)
def test_when_each_heuristic_asks(rng, name, gap, prospect, fires):
    heuristic = Heuristic(Scheme("ea", heuristic=name))
    move, values = (
        Move(np.zeros(1), *[np.array([True, True, False])] * 2, 1),
        np.array([0, gap, 99]),
    )
    for earlier in [0.0] * 5 + [0.5] * 25:
        heuristic.fires(move, Proposal(1, values, earlier), rng)
    assert heuristic.fires(move, Proposal(1, values, prospect), rng) == fires


def test_rand_asks_three_times_in_five(rng):
    heuristic, move = (
        Heuristic(Scheme("ea", heuristic="rand")),
        Move(np.zeros(1), [True], [True], 1),
    )
    asked = [heuristic.fires(move, Proposal(0, np.zeros(1), 0), rng) for _ in range(1000)]
    assert np.mean(asked) == pytest.approx(0.6, abs=0.05)


def test_the_teachers_probability_is_the_papers_curve():
    values = [teacher_probability(shortfall) for shortfall in (0, 0.2, 0.5, 0.8, 1)]
    assert values == pytest.approx([0, 0.396, 0.724, 0.913, 1], abs=5e-4)


def test_teaching_fades_with_certainty_and_ends_for_good():
    certainty, shares = Certainty(), []
    for level in (THRESHOLD - 0.3, THRESHOLD - 0.15, 1, 1, 0.1):
        for _ in range(WINDOW):
            certainty.add(level)
        shares.append(certainty.share)
    assert shares == pytest.approx([1, 0.724, 0, 0, 0], abs=5e-4)
    assert not certainty.is_teaching


@pytest.mark.parametrize(("pools", "sizes"), [(2, (1, 1)), (1, (0, 2))])
def test_each_move_goes_to_the_pool_of_whoever_made_it(lesson, rng, pools, sizes):
    teaching, extras = AgentAware(lesson.teacher, lesson.encoding, pools), []
    for share in (1, 0):
        teaching.certainty.share = share
        lesson.store(teaching, move := lesson.attempt(teaching, "reqmore", rng), rng)
        extras.append(move.extra)
    assert extras == [PRAISE, -PRAISE]
    assert (len(teaching.teacher_pool), len(teaching.pool)) == sizes


@pytest.mark.parametrize("kind", ["dqn", "multitask", "dropout"])
def test_a_learner_finds_the_action_that_succeeds_and_is_served_as_it_is(lesson, rng, kind):
    learner, pool, turn = DQN(lesson.program, kind, 3e-3, rng), Pool(100), lesson.question.turn
    for action in sorted(turn.allowed):
        move = lesson.scribe.move(1, turn, action)
        pool.add(with_next(tabulate(Episode(moves=(move,), turns=3), action == "request(area)")))
    for _ in range(120):
        learner.update(pool.sample(BATCH, rng), rng)
    proposal, network = learner.propose(move, 10**6, rng), learner.net.network()
    served, _ = network.step(move.features, network.blank())
    assert lesson.encoding.actions[proposal.action] == "request(area)"
    assert proposal.certainty == 1
    assert served[proposal.action] == pytest.approx(1 - 3 / 30, abs=0.07)
    assert proposal.prospect == pytest.approx(1 if kind == "multitask" else 0.9, abs=0.07)


def test_a_pool_keeps_the_newest_rows_in_order():
    pool = Pool(5)
    for start in range(0, 12, 3):
        pool.add({"action": np.arange(start, start + 3)})
        assert pool.in_order()["action"].tolist() == list(range(start + 3))[-5:]


@pytest.mark.parametrize(("successes", "share"), [(4, 0.86), (8, 0.05)])
def test_the_teacher_takes_over_from_whoever_falls_behind(rng, successes, share):
    rota = Rota()
    for at in range(300):
        rota.count(TEACHER, at % 10 < 7)
        rota.count(EXPLORER, at % 10 < successes)
    drawn = [rota.draw(rng, student_is_ready=False) for _ in range(500)]
    assert drawn.count(TEACHER) / 500 == pytest.approx(share, abs=0.05)
