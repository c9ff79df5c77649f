import json
import os
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from small_bots import actions

from budwood.runtime import Act, Action, Agent, Hypothesis
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.logs import LogTurn, read_turns, write_logs


@pytest.fixture
def folder(tmp_path, restaurant, restaurant_models):
    for source in (restaurant, restaurant_models):
        shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def extend(folder, budwood):
    def run(text, *options, base="v1", logs="logs.jsonl"):
        (folder / "new.dm").write_text(f'include "{base}.dm"\n{text}', encoding="utf-8")
        paths = folder / f"{base}.bud", folder / "new.dm", "-o", folder / "new.bud"
        logged = ("--logs", folder / logs) if logs else ()
        result = budwood("extend", *paths, *logged, "--json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def same_weights(old, new):
    old, new = load_model(old).network.weights, load_model(new).network.weights
    return old.keys() == new.keys() and all(np.array_equal(old[name], new[name]) for name in old)


CONFIRM = "intent confirm\nif user confirm(slot) then inform(slot)\n"


def test_two_lines_teach_a_bot_confirmations(folder, budwood):
    result = budwood("diff", folder / "v1.bud", folder / "v2.bud", "--logs", folder / "logs.jsonl")
    assert "use nothing new: 0 changed" in result.output
    assert "if user confirm(area) then inform(area)" in result.output
    assert "  before  " in result.output
    chat = Agent.load(folder / "v2.bud").start()
    chat.hear('inform(food="italian", area="north", pricerange="cheap")')
    assert chat.say("is it in the centre?").text.startswith("No, ")


def test_the_report_names_what_was_added_renamed_and_dropped(extend):
    report = extend(
        CONFIRM + "slot postcode requestable\ndrop slot phone\nslot cuisine informable was food"
    )
    changes = report["changes"]
    assert "user.confirm.area" in changes["added"]["features"]
    assert changes["added"]["actions"] == ["inform(postcode)"]
    assert changes["dropped"]["actions"] == ["inform(phone)"]
    assert "user.request.phone" in changes["dropped"]["features"]
    assert changes["renamed"]["actions"]["request(food)"] == "request(cuisine)"
    assert report["untouched_turns"] > 300
    assert report["untouched_changed"] == 0
    assert report["satisfaction"] >= 0.98


def test_logs_of_only_the_new_intent_change_nothing_old(folder, extend, budwood):
    asks = [Hypothesis([Act("confirm", "area", "north")])]
    write_logs(folder / "new.jsonl", [LogTurn(str(n), user=asks) for n in range(30)])
    assert extend(CONFIRM, logs="new.jsonl")["satisfaction"] >= 0.98
    logs = "--logs", folder / "logs.jsonl"
    result = budwood("diff", folder / "v1.bud", folder / "new.bud", *logs, "--max-changed", 0)
    assert result.exit_code == 0, result.output


def test_no_logs_are_needed(extend):
    report = extend(CONFIRM, logs=None)
    assert report["simulated"]
    assert report["untouched_changed"] == 0
    assert report["rule_turns"] > 20
    assert report["satisfaction"] >= 0.98


def test_new_wording_and_new_rows_need_no_training(folder, extend):
    with (folder / "restaurants.csv").open("a", encoding="utf-8") as rows:
        rows.write("Cawl,welsh,west,cheap,01632 960000,1 Leek Lane,BW9 9AA\n")
    report = extend('action offer: "Go to {name}!"')
    assert (report["trained"], report["untouched_changed"]) == (False, 0)
    assert report["changes"]["reworded"] == {"actions": ["offer"]}
    assert report["row_turns"] > 0
    assert same_weights(folder / "v1.bud", folder / "new.bud")
    chat = Agent.load(folder / "new.bud").start()
    assert chat.hear('inform(food="welsh", area="west", pricerange="cheap")').text == "Go to Cawl!"


def test_a_rule_or_guard_on_old_names_is_enforced_without_training(folder, extend):
    report = extend("if user hello then reqmore\nnever inform(phone) if turn > 3")
    assert not report["trained"]
    assert [rule["enforced_only"] for rule in report["rules"]] == ["it names nothing new"]
    assert report["untouched_changed"] == 0
    assert report["touched_changed"] > 0
    assert actions(Agent.load(folder / "new.bud").start().hear("hello")) == ["reqmore"]


def test_a_new_slot_is_answered_without_a_rule(folder, extend):
    extend("slot postcode requestable")
    chat = Agent.load(folder / "new.bud").start()
    chat.hear('inform(food="italian", area="north", pricerange="cheap")')
    assert actions(chat.hear("request(postcode)")) == ["inform(postcode)"]


def test_distil_learns_the_rules_and_says_what_it_changed(folder, extend):
    report = extend(CONFIRM, "--method", "distil")
    assert report["satisfaction"] >= 0.9
    assert report["untouched_changed"] < 0.05 * report["untouched_turns"]
    assert len(load_model(folder / "new.bud").network.blocks) == 1


def test_max_changed_withholds_the_model(folder, budwood):
    (folder / "new.dm").write_text('include "v1.dm"\n' + CONFIRM, encoding="utf-8")
    # Shuffled turns make conversations in which the old model's choices are close calls.
    turns = [turn for turn in read_turns(folder / "logs.jsonl") if turn.user]
    Random(0).shuffle(turns)
    shuffled = [LogTurn(str(at // 6), user=turn.user) for at, turn in enumerate(turns)]
    write_logs(folder / "odd.jsonl", shuffled)
    paths = folder / "v1.bud", folder / "new.dm", "--logs", folder / "odd.jsonl"
    options = "--method", "distil", "--max-changed", 0
    result = budwood("extend", *paths, "-o", folder / "new.bud", *options)
    assert result.exit_code == 1
    assert "was not written" in result.output
    assert not (folder / "new.bud").exists()


@pytest.mark.parametrize(
    ("model", "bot", "output", "cause"),
    [
        ("v1.bud", "v2.dm", "v1.bud", "v1.bud"),
        ("v1.bud", "v2.dm", "v1.dm", "v1.dm"),
        ("v1.bud", "v2.dm", "restaurants.csv", "restaurants.csv"),
        ("v1.bud", "v2.dm", "logs.jsonl", "logs.jsonl"),
        ("v2.dm", "v1.bud", "new.bud", "v2.dm"),
        ("v1.bud", "v2.bud", "new.bud", "v2.bud"),
        ("absent.bud", "v2.dm", "new.bud", "absent.bud"),
        ("v1.bud", "v2.dm", "absent/new.bud", "absent"),
    ],
)
def test_bad_paths_are_named_and_harm_nothing(folder, budwood, model, bot, output, cause):
    files = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    logs = "--logs", folder / "logs.jsonl"
    result = budwood("extend", folder / model, folder / bot, *logs, "-o", folder / output)
    assert result.exit_code == 1
    assert cause in result.output
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == files


def test_a_broken_log_line_is_placed(folder, budwood):
    lines = (folder / "logs.jsonl").read_text(encoding="utf-8").splitlines()
    (folder / "bad.jsonl").write_text("\n".join([*lines[:6], "{", *lines[6:]]), encoding="utf-8")
    paths = folder / "v1.bud", folder / "v2.dm", "--logs", folder / "bad.jsonl"
    result = budwood("extend", *paths, "-o", folder / "new.bud")
    assert result.exit_code == 1
    assert "bad.jsonl:7" in result.output


def test_another_process_writes_the_same_bytes(folder):
    command = "extend v2.bud v3.dm --logs logs.jsonl -o again.bud"
    program = "from budwood.cli.main import main; main()"
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    subprocess.run(
        [sys.executable, "-c", program, *command.split()],
        cwd=folder,
        env=environment,
        check=True,
        capture_output=True,
    )
    assert (folder / "again.bud").read_bytes() == (folder / "v3.bud").read_bytes()


def test_compile_shows_names_and_changes(folder, budwood):
    result = budwood("compile", folder / "v2.dm", "--against", folder / "v1.bud", "--json")
    report = json.loads(result.stdout)
    assert "user.confirm.area" in report["features"]
    assert "inform(area)" in report["actions"]
    assert report["changes"]["added"]["intents"] == ["confirm"]


def test_an_action_that_nothing_takes_yet_needs_no_training(extend):
    assert not extend('action wave: "Hi there."')["trained"]


def test_sentences_that_a_drop_leaves_unanswered_are_listed(extend):
    changed = {(each["before"], each["after"]) for each in extend("drop slot phone")["reread"]}
    assert ("request(phone)", "null") in changed


def test_the_steps_of_a_new_task_are_not_counted_as_changed_decisions(folder, budwood):
    said = [Act("book_table"), Act("inform", "name", "Little Tuk Tuk"), Act("inform", "people", 4)]
    write_logs(folder / "task.jsonl", [LogTurn("c", user=[Hypothesis([act])]) for act in said])
    models = folder / "v2.bud", folder / "v3.bud"
    report = json.loads(budwood("diff", *models, "--logs", folder / "task.jsonl", "--json").stdout)
    assert (report["rule_turns"], report["touched_turns"]) == (3, 0)


def test_labels_that_the_bot_does_not_declare_are_reported(tmp_path, budwood):
    folder = tmp_path
    lines = [
        {"text": text, "acts": [{"intent": intent}]}
        for text, intent in [("any parking", "parkng"), ("car park", "parkng"), ("hiya", "hello")]
    ]
    (folder / "said.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    (folder / "new.dm").write_text('domain d\nintent hello\nutterances "said.jsonl"', "utf-8")
    hello = LogTurn("c", user=[Hypothesis([Act("hello")])], system=[Action("hello")])
    write_logs(folder / "few.jsonl", [hello])
    rest = folder / "new.dm", "--logs", folder / "few.jsonl", "-o"
    for command in (["train", *rest, folder / "a"], ["extend", folder / "a", *rest, folder / "b"]):
        assert "will not understand: parkng 2\n" in budwood(*command).output
