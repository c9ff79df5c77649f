"""Values that no list holds go to the right slot, and large vocabularies are indexed rightly."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.compiler.table import Table
from budwood.runtime.language import estimators
from budwood.runtime.language.linear import Chain
from budwood.runtime.language.parser import Parser

DESK = """domain clinic
entities doctors from "doctors.csv" key name
slot name informable requestable
slot fee informable requestable is number
slot duration requestable is number
slot work_email
slot patient called "patient name"
slot order called "order number"
intent inform, request, confirm, affirm, negate, deny, cancel
intent book_visit: "book an appointment", "I can't book"
"""


@pytest.fixture(scope="module")
def desk(learner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (folder / "doctors.csv").write_text("name,fee,duration\nBen Ortiz,80,20\nMei Tanaka,60,45\n")
    return learner(folder, DESK)


@pytest.mark.parametrize(
    ("text", "asked", "acts"),
    [
        ("jo.bloggs@example.com", None, "inform(work_email=jo.bloggs@example.com)"),
        ("ann@example.com", "patient", "inform(work_email=ann@example.com)"),
        ("it's o'neil+x@example.co.uk", "work_email", "inform(work_email=o'neil+x@example.co.uk)"),
        ("josé@example.es", None, "inform(work_email=josé@example.es)"),
        ("my name is john okoro", "patient", "inform(patient=john okoro)"),
        ("it is #55012", "order", "inform(order=#55012)"),
        ("AB-1234", "order", "inform(order=AB-1234)"),
        ("my order number is ZX-55", "patient", "inform(order=ZX-55)"),
        ("the order number is 5567", None, "inform(order=5567)"),
        ("the patient name is Kim Wu", None, "inform(patient=Kim Wu)"),
        ("what is the fee of Ben Ortiz", None, "inform(name=Ben Ortiz) request(fee)"),
        ("how long does it take", None, "request(duration)"),
    ],
)
def test_a_value_goes_to_the_slot_that_is_named_or_asked_for(desk, text, asked, acts):
    assert desk.best(text, asked) == acts


def test_a_question_is_no_consent(desk):
    def consent(text):
        readings = desk.parser.parse(text)
        return sum(each.score for each in readings if "affirm" in map(str, each.acts))

    assert max(map(consent, ["did you do it", "right now?", "ok?", "why do you need it"])) < 0.8
    assert min(map(consent, ["do it", "why not", "yes?", "yes, what is the fee?"])) > 0.8


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("don't cancel", "negate"),
        ("please do not book it", "negate"),
        ("I don't want to book an appointment", "negate"),
        ("why don't you book an appointment", "book_visit"),
        ("I can't book", "book_visit"),
        ("anyone but Ben Ortiz", "deny(name=Ben Ortiz)"),
    ],
)
def test_what_the_user_turns_down_is_not_asked_for(desk, text, acts):
    assert desk.best(text) == acts


def test_a_short_form_does_not_hide_a_row_of_that_name(desk):
    names = ["The Gull", "Gull", "The Heron"]
    table = Table({"name": names, "fee": [1, 2, 3], "duration": [1, 2, 3]})
    parser = Parser(desk.part, desk.bot.program, table)
    found = [parser.parse(text)[0].acts[0].value for text in ("the gull", "gull", "heron")]
    assert found == names


@given(st.integers(0, 2**32 - 1), st.integers(1, 4), st.sampled_from([0.1, 1.0]))
def test_the_best_path_is_the_best_of_all(seed, steps, scale):
    rng = np.random.default_rng(seed)
    emissions, transitions = rng.normal(size=(steps, 3)), rng.normal(0, scale, (3, 3))

    def score(path):
        return emissions[range(steps), path].sum() + transitions[path[1:], path[:-1]].sum()

    paths = map(list, product(range(3), repeat=steps))
    assert Chain(transitions).best_path(emissions) == max(paths, key=score)


def test_rare_labels_of_a_large_bot_are_learned_from_a_part_of_the_examples(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(20, size=6000)
    # Neighbouring labels share a word, so each has negatives that are hard to tell from it.
    rows = [[f"={n}", f"={n + 1}", f"~{rng.integers(500)}"] for n in labels]
    monkeypatch.setattr(estimators, "_MOST_PAIRS", 0)
    targets = labels[:, None] == np.arange(20)
    fitted = estimators.fit_sentences(rows, targets, np.ones(len(rows)), None, 0)
    words = [[fitted.features.index(f"={n + step}") for step in (0, 1)] for n in range(20)]
    assert fitted.weights[words].sum(axis=1)[:, :-1].argmax(axis=1).tolist() == list(range(20))
