"""`budwood learn`, and runs in parallel."""

import json
import shutil

import pytest
from small_bots import GUIDE, actions, compile_text, heard, preferring

from budwood.runtime import Agent
from budwood.runtime.learning.companion import guided, learn, proposals, starting
from budwood.runtime.learning.companion.parallel import dask_cluster, play_all
from budwood.runtime.learning.companion.runs import (
    Run,
    outcomes_of,
    play,
    teacher_outcomes,
    untrained,
)
from budwood.runtime.learning.companion.scheme import Scheme
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.runner import greedy

# Bad advice: it leaves a question unanswered.
DEAF = GUIDE + "advise if user request(phone) then reqmore\n"
QUICK = ("--no-advice", "--json")


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(starting, "_DIALOGUES", 200)
    monkeypatch.setattr(starting, "_STEPS", 250)
    monkeypatch.setattr(learn, "_PROMOTION_DIALOGUES", 150)
    monkeypatch.setattr(learn, "_TEST_DIALOGUES", 60)
    for name in ("_WATCHED", "_SCREENING", "_MEASURING"):
        monkeypatch.setattr(proposals, name, 120)


@pytest.fixture
def short_lessons(monkeypatch):
    monkeypatch.setattr(guided, "_STEPS", 25)
    monkeypatch.setattr(guided, "_STEPS_FULLY", 80)


@pytest.fixture
def deaf(tmp_path):
    compile_text(tmp_path, DEAF)
    return tmp_path / "bot.dm"


@pytest.mark.usefixtures("short_lessons")
def test_a_student_outgrows_bad_advice_and_says_what_to_write(budwood, deaf, tmp_path):
    output, plot = tmp_path / "new.bud", tmp_path / "curves.svg"
    result = budwood("learn", deaf, "--dialogues", 400, "-o", output, "--plot", plot, "--json")
    report = json.loads(result.stdout)
    assert report["promoted"]
    assert report["final_success"] > report["teacher_success"] + 0.2
    assert report["worst_window"] > report["teacher_worst_window"] - 0.03
    assert 0 < report["hitting_time"] < 400
    assert load_model(output).network.kind == "q"
    assert "What users met" in plot.read_text()

    review = report["review"]
    assert "reqmore" in [each["rules"] for each in review["commonest"]]
    lines = "".join(f"{each['line']}\n" for each in review["suggestions"])
    mended = compile_text(tmp_path, f'include "bot.dm"\n{lines}', name="mended.dm")
    outcomes = teacher_outcomes(Run(untrained(mended), dialogues=300, seed=9))
    promised = sum(each["gain"] for each in review["suggestions"])
    assert promised > 0.2
    assert sum(outcomes) / 300 - report["teacher_success"] == pytest.approx(promised, abs=0.15)


@pytest.mark.parametrize("options", [(), ("--teacher", "none"), ("--strategy", "eapc")])
@pytest.mark.usefixtures("short_lessons")
def test_far_too_high_a_learning_rate_harms_nobody(
    budwood, restaurant_models, tmp_path, monkeypatch, options
):
    step, sent = Dialogue.step, []

    def watched(dialogue, choice):
        turn = dialogue.turn
        reward = step(dialogue, choice)
        sent.append(not turn.is_open or choice in turn.allowed)
        sent.append(turn.forbidden.isdisjoint(map(str, dialogue.response.actions)))
        return reward

    monkeypatch.setattr(Dialogue, "step", watched)
    output = shutil.copy(restaurant_models / "v1.bud", tmp_path / "served.bud")
    settings = ("--dialogues", 60, "--learning-rate", 1000, *options, *QUICK)
    result = budwood("learn", restaurant_models / "v3.bud", "-o", output, *settings)
    report = json.loads(result.stdout)
    assert all(sent)
    assert (result.exit_code, report["promoted"]) == (1, False)
    assert "The current model stays" in result.stderr
    assert output.read_bytes() == (restaurant_models / "v1.bud").read_bytes()
    if not options:
        assert report["final_success"] > report["teacher_success"] - 0.2


def test_a_q_network_starts_from_a_grafted_gru_and_can_be_extended(
    budwood, restaurant, restaurant_models, tmp_path
):
    model = load_model(restaurant_models / "v2.bud")
    network, run = starting.q_network_from(model), Run(model)
    old, new = (
        sum(outcomes_of(greedy(each), run.simulator(), range(200)))
        for each in (model.network, network)
    )
    assert network.kind == "q"
    assert new > old - 20
    save_model(learn.learned_model(model, network, Scheme(), 0, 0), tmp_path / "q.bud")
    logs, output = ("--logs", restaurant / "logs.jsonl"), ("-o", tmp_path / "next.bud")
    result = budwood("extend", tmp_path / "q.bud", restaurant / "v3.dm", *logs, *output, "--json")
    assert json.loads(result.stdout)["untouched_changed"] == 0


@pytest.mark.usefixtures("short_lessons")
def test_a_person_teaches_in_the_terminal(budwood, deaf, tmp_path):
    settings = ("--teacher", "human", "--dialogues", 3, "-o", tmp_path / "new.bud", *QUICK)
    result = budwood("learn", deaf, *settings, stdin="\nreqmor\n?\nreqmore\nn\n2\nq\n")
    assert json.loads(result.stdout)["questions"] == 4
    assert "reqmor is not allowed in this turn. Try reqmore." in result.stderr


def logged(path, count, success):
    """A bot that answered by turns with an offer and with a question."""
    user = [{"acts": [{"intent": "inform", "slot": "food", "value": "thai"}], "score": 0.9}]
    answers = [{"action": "offer"}, {"action": "request", "slot": "area"}]
    lines = [
        {"conversation": at, "user": user, "system": [answers[at % 2]], "success": success(at)}
        for at in range(count)
    ]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


@pytest.fixture
def offering(tmp_path):
    save_model(preferring(compile_text(tmp_path, GUIDE), "offer"), tmp_path / "old.bud")
    return tmp_path / "old.bud"


@pytest.mark.parametrize(("better", "action"), [(1, "request(area)"), (0, "offer")])
@pytest.mark.usefixtures("short_lessons")
def test_logs_teach_what_succeeded_in_them(budwood, offering, tmp_path, better, action):
    logs = logged(tmp_path / "logs.jsonl", 200, lambda at: at % 2 == better or at % 5 == 0)
    result = budwood("learn", offering, "--logs", logs, "-o", tmp_path / "new.bud")
    assert "not a trial" in result.stdout
    chat = Agent.load(tmp_path / "new.bud").start()
    assert actions(chat.hear(heard((0.9, "inform", "food", "thai")))) == [action]


def test_logs_without_outcomes_are_refused(budwood, offering, tmp_path):
    logs = logged(tmp_path / "logs.jsonl", 100, lambda at: None)
    result = budwood("learn", offering, "--logs", logs, "-o", tmp_path / "new.bud")
    assert result.exit_code == 1
    assert "0 of its 100 conversations have `success`" in result.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--logs", "x.jsonl", "--dialogues", 5), 2, "--dialogues does not go with --logs"),
        (("--heuristic", "sut"), 2, "--heuristic does not go with"),
        (("--strategy", "aad", "--learner", "dqn"), 2, "votes of the dropout learner"),
        (("--teacher", "none", "--strategy", "ea"), 2, "--strategy does not go with"),
        (("--teacher", "model"), 1, "only a trained model"),
        (("--teacher", "human", "--runs", 2), 1, "a single run"),
        (("--plot", "curves.txt"), 1, "a plot's name ends in"),
    ],
)
def test_options_that_do_not_go_together(budwood, deaf, tmp_path, options, status, cause):
    result = budwood("learn", deaf, "-o", tmp_path / "new.bud", *options)
    assert (result.exit_code, cause in result.stderr) == (status, True)
    assert not (tmp_path / "new.bud").exists()


def test_results_do_not_depend_on_where_they_ran(tmp_path):
    distributed = pytest.importorskip("distributed")
    model = untrained(compile_text(tmp_path, DEAF))
    runs = [
        Run(model, scheme=Scheme(strategy), dialogues=25, test_dialogues=10, seed=seed)
        for strategy, seed in (("aad", 1), ("guided", 2))
    ]

    def told(results):
        return [(r.outcomes, r.tests, r.network.weights["output"].tobytes()) for r in results]

    here = told(map(play, runs))
    assert told(play_all(runs[:1])) == here[:1]
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        dask_cluster(cluster.scheduler_address) as workers,
    ):
        assert told(play_all(runs, workers)) == here
