"""Changes that show in no feature must still be reported, and not as broken promises."""

import pytest
from small_bots import GUIDE, ROWS, compile_text, preferring

from budwood.runtime import Act, Hypothesis
from budwood.runtime.evaluation.diff import diff_models
from budwood.runtime.model.logs import LogTurn, Sample


def compare(folder, old, new, *acts, prefer="offer", rows=ROWS):
    bots = compile_text(folder, old), compile_text(folder, new, rows)
    models = [preferring(bot, prefer) for bot in bots]
    turns = [LogTurn("c", user=[Hypothesis([Act(*act)])]) for act in acts]
    return diff_models(*models, Sample([turns], len(turns)))


def test_a_bad_value_for_a_new_slot_touches(tmp_path):
    new = GUIDE + 'slot seat one of "in", "out"'
    report = compare(tmp_path, GUIDE, new, ["hello"], ["inform", "seat", "roof"])
    assert (report.untouched_turns, report.untouched_changed, report.touched_changed) == (1, 0, 1)


def test_a_new_opening_touches_everything(tmp_path):
    report = compare(tmp_path, GUIDE, GUIDE + "if turn = 0 then request(food)", ["hello"])
    assert report.changes.opening == (["hello"], ["request(food)"])
    assert report.untouched_turns == 0


def test_a_rename_to_a_standard_intent_is_an_edit(tmp_path):
    bare = GUIDE.replace("restart, ", "")
    old, new = bare + 'intent over: "start over"', bare + "intent restart was over"
    report = compare(tmp_path, old, new, ["inform", "food", "greek"], ["over"])
    assert report.changes.edited == {"intents": ["restart"]}
    assert (report.untouched_turns, report.untouched_changed) == (1, 0)


@pytest.mark.parametrize(
    ("new", "reworded"),
    [
        (GUIDE + 'action offer: "Try {food}."', {"actions": ["offer"]}),
        (GUIDE + 'action offer: "Try {area}."\nintent hello: "yo"', {"intents": ["hello"]}),
        (GUIDE + 'action offer: "Try {area}."\nslot area called "zone"', {"slots": ["area"]}),
        (
            GUIDE.replace("slot area", 'slot zone was area called "area"')
            + 'action offer: "Try {zone}."',
            {},
        ),
    ],
)
def test_rewording_is_listed(tmp_path, new, reworded):
    report = compare(tmp_path, GUIDE + 'action offer: "Try {area}."', new, ["hello"])
    assert report.changes.reworded == reworded


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('slot z\naction step: "a {z}"', 'slot z default "q"\naction step: "a {z}"'),
        ('action step: "a"', 'action step: "a {phone}"'),
    ],
)
def test_a_sequence_is_edited_when_what_guards_a_step_is(tmp_path, old, new):
    both = GUIDE + "action both does step, reqmore\n"
    report = compare(tmp_path, both + old, both + new, ["hello"], prefer="both")
    assert (report.untouched_turns, report.touched_changed) == (0, 1)


def test_rows_in_another_order_change_the_offer(tmp_path):
    heading, *rows = ROWS.splitlines()
    reordered = "\n".join([heading, *rows[::-1]])
    report = compare(tmp_path, GUIDE, GUIDE, ["inform", "food", "thai"], rows=reordered)
    assert (report.untouched_turns, report.row_changed) == (0, 1)
