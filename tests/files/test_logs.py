import gzip
import json
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from budwood.dsl.errors import InputError
from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.logs import (
    LogTurn,
    encode_turn,
    read_conversations,
    read_turns,
    write_logs,
)
from budwood.runtime.model.utterances import (
    LabelledAct,
    Utterance,
    read_utterances,
    write_utterances,
)

HEARD = [Hypothesis([Act("inform", "wifi", False), Act("inform", "phone", "007")], 0.5)]
TURNS = [
    LogTurn("1", system=[Action("hello")], line=1),
    LogTurn(
        "1", "café\u2028\n", HEARD, [Action("select", "food", ("a", "b"))], "Eh?", True, line=2
    ),
]
LOG = b"".join(map(encode_turn, TURNS))


def line(**fields):
    return json.dumps({"conversation": "c", **fields}).encode() + b"\n"


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="log.jsonl"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz"])
def test_a_log_round_trips_in_repeatable_bytes(tmp_path, suffix):
    one, other = tmp_path / f"one{suffix}", tmp_path / f"other{suffix}"
    assert write_logs(one, TURNS) == write_logs(other, TURNS) == 2
    assert list(read_turns(one)) == TURNS
    assert one.read_bytes() == other.read_bytes()


def test_only_what_a_turn_has_is_written():
    assert encode_turn(TURNS[0]) == b'{"conversation":"1","system":[{"action":"hello"}]}\n'


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf" + LOG, LOG.replace(b"\n", b"\r\n"), LOG.replace(b"\n", b"\n \t\n"), LOG[:-1]],
)
def test_a_log_reads_the_same_however_it_was_saved(saved, content):
    assert list(map(encode_turn, read_turns(saved(content)))) == list(map(encode_turn, TURNS))


@pytest.mark.parametrize(
    "export",
    [
        {"conversation": 7.0, "text": 4},
        {"success": "true", "rating": ""},
        {"system": '[{"action": "bye", "slot": null}]'},
        {"system": [{"action": "bye"}, None, {"action": None, "slot": None}]},
        {"user": [{"acts": '[{"intent": "bye"}]', "score": None}]},
    ],
    ids=str,
)
@pytest.mark.parametrize("layout", [b"%s\n%s", b"[%s,\n%s]", b"[\n  %s,\n  %s\n]\n"])
def test_a_log_reads_the_same_however_a_database_exports_it(saved, export, layout):
    heard, said = [{"acts": [{"intent": "bye"}]}], [{"action": "bye"}]
    clean = {"conversation": "7", "text": "4", "user": heard, "system": said, "success": True}
    row = line(**clean | export).strip()
    turns = list(map(encode_turn, read_turns(saved(layout % (row, row)))))
    assert turns == list(map(encode_turn, read_turns(saved(line(**clean) * 2))))


def test_an_empty_aggregate_does_not_hide_the_words(saved):
    rows = line(text="hi", user=[], system=[], reply="Hello") + line(text="eh", system=[])
    turns = list(read_turns(saved(rows)))
    assert [(turn.user, turn.system) for turn in turns] == [(None, None), (None, [])]


def test_a_log_whose_words_are_under_another_key_is_refused(saved):
    with pytest.raises(InputError, match="no user speaks"):
        read_conversations(saved(line(message="hi", reply="Hello")))


def test_a_database_export_reads(saved):
    path = saved(line(conversation=17, text="4", user=None, success=0, rating="4.5", line="red"))
    assert list(read_turns(path)) == [LogTurn("17", "4", success=False, rating=4.5, line=1)]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b'{"conversation": "c", "text": "cut', "not valid JSON: it is cut short"),
        (b'[{"text": "a"}, {"text": "b"}]', "one whole {...} object on each line"),
        (b"[" + line(text="a")[:-1] * 2**15, "splits an array"),
        (line(conversation=None, text="hi"), "missing field `conversation`"),
        (line(text="hi", system="offer"), "got `str` at `system`"),
        (b'{"conversation": "c", "text": "caf\xe9"}', "UTF-8"),
        (b'{"text": "hi"}', "missing field `conversation`"),
        (b'{"conversation": "c", "result": {"a": ' + b"[" * 100_000, "nested too deeply"),
        (line(conversation="", text="hi"), "`conversation` is empty"),
        (line(txt="hi"), "needs `text` or `user`"),
        (line(user=[{"acts": [{"slot": "a"}]}]), "missing field `intent` at `user[0].acts[0]`"),
        (line(user=[{"acts": [], "score": 80}]), "from 0 to 1, but one is 80"),
        (line(user=[{"acts": [], "score": "nan"}]), "from 0 to 1"),
        (line(user=[{"acts": [], "score": 0}] * 101), "101 hypotheses; the limit is 100"),
        (line(text="a" * 4001), "4,001 characters; the limit is 4,000"),
        (line(text="hi", rating="nan"), "`rating` is not a number"),
        (line(text="hi", reply="a" * 2**20), "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_line_is_refused_with_its_number(saved, bad, message):
    path = saved(LOG + b"\n" + bad)
    with pytest.raises(InputError) as refusal:
        list(read_turns(path))
    assert str(refusal.value).startswith(f"{path}:4: ")
    assert message in str(refusal.value)


def test_line_numbers_hold_across_a_long_file(saved):
    path = saved(line(text="hello").replace(b"\n", b"\r\n") * 30_000)
    assert [turn.line for turn in read_turns(path)] == list(range(1, 30_001))


@pytest.mark.parametrize("filler", [b"a", b" ", b"\n"])
def test_a_bomb_is_refused_without_being_unpacked(saved, filler):
    path = saved(gzip.compress(filler * 2**22) * 500, "bomb.jsonl.gz")
    with pytest.raises(InputError, match="limit of"):
        list(read_turns(path))


@pytest.mark.parametrize("content", [LOG, gzip.compress(LOG)[:-9]])
def test_a_broken_gzip_is_refused(saved, content):
    with pytest.raises(InputError, match="cut short, damaged or not a gzip"):
        list(read_turns(saved(content, "log.jsonl.gz")))


def test_conversations_are_untangled_and_take_their_feedback(saved):
    lines = [
        line(conversation="b", text="b1"),
        line(conversation="a", text="a1"),
        line(conversation="b", text="b2", rating=2),
        line(conversation="b", success=True),
        line(conversation="unheard of", success=False),
    ]
    sample = read_conversations(saved(b"".join(lines)))
    assert sample.total_turns == 3
    assert [[(t.text, t.success, t.rating) for t in turns] for turns in sample.conversations] == [
        [("b1", None, None), ("b2", True, 2)],
        [("a1", None, None)],
    ]


def test_an_empty_log_is_refused(saved):
    with pytest.raises(InputError, match="holds no turns"):
        read_conversations(saved(b"\n"))


def test_a_sample_holds_whole_conversations_from_all_over_the_log(saved):
    lines = (line(conversation=name, text=str(turn)) for turn in range(4) for name in range(500))
    path = saved(b"".join(lines))
    sample = read_conversations(path, limit=200)
    names = [int(turns[0].conversation) for turns in sample.conversations]
    assert (sample.total_turns, len(names)) == (2000, 50)
    assert all([turn.text for turn in turns] == list("0123") for turns in sample.conversations)
    assert names == sorted(names) and names[0] < 100 and names[-1] > 400
    assert sample == read_conversations(path, limit=200)
    assert sample != read_conversations(path, limit=200, seed=1)
    assert read_conversations(path, limit=2000) == read_conversations(path)


@pytest.mark.parametrize("seed", range(5))
def test_an_endless_conversation_does_not_crowd_out_the_rest(saved, seed):
    lines = (line(conversation=name, text="hi") + line(text="ping") * 9 for name in range(300))
    sample = read_conversations(saved(b"".join(lines)), limit=100, seed=seed)
    assert 50 <= sum(map(len, sample.conversations)) <= 100


def test_one_conversation_over_the_limit_keeps_its_start(saved):
    sample = read_conversations(saved(line(text="hi") * 50), limit=10)
    assert [[turn.line for turn in turns] for turns in sample.conversations] == [[*range(1, 6)]]


def test_sampling_does_not_hold_the_log_in_memory(saved):
    path = saved(b"".join(line(conversation=name, text="a" * 300) for name in range(30_000)))
    tracemalloc.start()
    read_conversations(path, limit=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 5


def test_a_failed_log_is_not_written(saved, tmp_path):
    with pytest.raises(InputError):
        write_logs(tmp_path / "out.jsonl.gz", read_turns(saved(LOG + b"{")))
    assert [path.name for path in tmp_path.iterdir()] == ["log.jsonl"]


def test_utterances_round_trip(tmp_path):
    utterances = [
        Utterance("我想吃火锅", [LabelledAct("inform", "food", "火锅", 3, 5)]),
        Utterance("bye", [LabelledAct("bye")]),
    ]
    write_utterances(tmp_path / "u.jsonl", utterances)
    assert read_utterances(tmp_path / "u.jsonl") == utterances
    assert utterances[0].acts[0].act == Act("inform", "food", "火锅")


@pytest.mark.parametrize(
    "span", [{"start": 0}, {"start": 0, "end": 5}, {"start": 2, "end": 2}, {"start": -1, "end": 2}]
)
def test_a_span_outside_its_text_is_refused(saved, span):
    act = {"intent": "inform", "slot": "food", "value": "thai", **span}
    with pytest.raises(InputError, match=r':1: inform\(food = "thai"\) (needs both|runs from)'):
        read_utterances(saved(line(text="thai", acts=[act])))


KEYS = st.sampled_from([*LogTurn.__struct_fields__, "acts", "score", "intent", "action", "value"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
ODD_FIELDS = st.dictionaries(KEYS, JSON, max_size=2).map(lambda odd: line(**{"text": "", **odd}))
SPLICED = st.builds(
    lambda at, noise: LOG[:at] + noise + LOG[at + 1 :],
    st.integers(0, len(LOG)),
    st.binary(max_size=3),
)


@given(ODD_FIELDS | SPLICED)
def test_any_log_is_refused_or_can_be_written_again(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_bytes(content)
    turns = []
    with suppress(InputError):
        turns = [replace(turn, line=0) for turn in read_turns(path)]
    write_logs(path, turns)
    assert [replace(turn, line=0) for turn in read_turns(path)] == turns
