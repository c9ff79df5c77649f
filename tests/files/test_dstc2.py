import json
import tarfile

import pytest

from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.logs import read_conversations, read_turns


def act(name, *slots):
    return {"act": name, "slots": slots}


def turn(system, user):
    live = {"asr-hyps": [{"asr-hyp": "words"}], "slu-hyps": [{"slu-hyp": user, "score": 0.9}]}
    return {"output": {"dialog-acts": system, "transcript": "Said."}, "input": {"live": live}}


@pytest.fixture
def corpus(tmp_path):
    def corpus(user=(), system=()):
        call = tmp_path / "data" / "day" / "call"
        call.mkdir(parents=True)
        turns = [turn([act("welcomemsg")], user), turn(system, [act("bye")])]
        (call / "log.json").write_text(json.dumps({"session-id": "call", "turns": turns}))
        (call / "label.json").write_text('{"task-information": {"feedback": {"success": false}}}')
        return tmp_path

    return corpus


@pytest.fixture
def imported(corpus, budwood, tmp_path):
    def imported(user, system):
        result = budwood("import", "dstc2", corpus(user, system), "-o", tmp_path / "out.jsonl")
        assert result.exit_code == 0, result.output
        return list(read_turns(tmp_path / "out.jsonl"))

    return imported


OFFER = [act("offer", ("name", "Uno")), act("inform", ("area", "north"))]
RIVALS = [act("select", ("food", "thai")), act("select", ("food", "lao"))]


def test_each_input_is_paired_with_the_next_output(imported):
    opening, middle, last = imported([act("inform", ("this", "dontcare")), act("ack")], OFFER)
    assert (opening.has_user, opening.system) == (False, [Action("hello")])
    assert middle.user == [Hypothesis([Act("inform", None, "dontcare"), Act("ack")], 0.9)]
    assert (middle.text, middle.entity, middle.reply) == ("words", "Uno", "Said.")
    assert (middle.success, last.success, last.system) == (None, False, None)


def test_an_empty_hypothesis_is_null(imported):
    assert imported([], [])[1].user == [Hypothesis([Act("null")], 0.9)]


@pytest.mark.parametrize(
    ("user", "system", "action"),
    [
        ([], OFFER, Action("offer", None, "Uno")),
        ([act("request", ("slot", "area"))], OFFER, Action("inform", "area", "north")),
        ([act("confirm", ("area", "east"))], OFFER, Action("inform", "area", "north")),
        ([], [*OFFER, act("inform", ("phone", "01"))], Action("inform", "phone", "01")),
        ([], [*OFFER, act("canthelp", ("food", "lao"))], Action("nomatch")),
        ([], [act("request", ("slot", "food"))], Action("request", "food")),
        ([], [act("expl-conf", ("food", "lao"))], Action("confirm", "food", "lao")),
        ([], RIVALS, Action("select", "food", ("thai", "lao"))),
        ([], [act("confirm-domain")], Action("repeat")),
    ],
)
def test_a_system_turn_becomes_one_action(imported, user, system, action):
    assert imported(user, system)[1].system == [action]


def test_bad_input_is_named_and_nothing_is_written(corpus, budwood):
    root = corpus()
    flist, output = root / "calls.flist", root / "out.jsonl"

    def refusal(output):
        result = budwood("import", "dstc2", root, "--flist", flist, "-o", output)
        assert result.exit_code == 1
        return result.output

    flist.write_bytes(b"\xef\xbb\xbfday/call\r\n\r\nday/other\r\n")
    assert "calls.flist:3: there is no call 'day/other'" in refusal(output)
    flist.write_text("day/call")
    assert "would overwrite the input" in refusal(flist)
    (root / "data/day/call/log.json").write_text("{")
    assert "log.json:1: malformed JSON" in refusal(output)
    assert not output.exists()


def test_the_real_corpus_imports(data, budwood, tmp_path):
    with tarfile.open(data / "dstc2" / "dstc2_sample_verbatim.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    flist = tmp_path / "scripts/config/dstc2_train.flist"
    result = budwood("import", "dstc2", tmp_path, "--flist", flist, "-o", tmp_path / "o", "--json")
    sample = read_conversations(tmp_path / "o")
    assert json.loads(result.output) == {"conversations": 20, "turns": sample.total_turns}
    assert all(turns[-1].success is not None for turns in sample.conversations)
