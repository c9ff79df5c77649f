"""Schema-Guided Dialogue services, PyDial domains, and the public Rasa projects."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from small_bots import actions, preferring

from budwood.compiler.build import check_file, compile_file
from budwood.runtime import Agent
from budwood.runtime.importers.rasa.project import import_rasa
from budwood.runtime.model.logs import read_turns
from budwood.runtime.model.utterances import read_utterances

SCHEMA = {
    "service_name": "Inns_1",
    "slots": [
        {"name": "inn_name"},
        {"name": "town"},
        {"name": "phone"},
        {"name": "nights", "is_categorical": True, "possible_values": ["1", "2"]},
    ],
    "intents": [
        {
            "name": "FindInn",
            "required_slots": ["town"],
            "result_slots": ["inn_name", "town", "phone"],
        },
        {
            "name": "BookInn",
            "is_transactional": True,
            "required_slots": ["inn_name"],
            "optional_slots": {"nights": "1"},
        },
    ],
}
INNS = [{"inn_name": name, "town": "Hull", "phone": "01"} for name in ("Swan", "Bell")]


def turn(text, *acts, **frame):
    named = [(act, slot, values) for act, slot, *values in acts]
    spans = [
        {"slot": slot, "start": (at := text.index(values[0])), "exclusive_end": at + len(values[0])}
        for _, slot, values in named
        if values and values[0] in text
    ]
    frame["actions"] = [
        {"act": a, "slot": s, "values": v, "canonical_values": v} for a, s, v in named
    ]
    return {"speaker": "", "utterance": text, "frames": [{"slots": spans, **frame}]}


@pytest.fixture
def sgd(tmp_path):
    finding, booking = ({"active_intent": name} for name in ("FindInn", "BookInn"))
    turns = [
        turn(
            "An inn in Hull",
            ("INFORM", "town", "Hull"),
            ("INFORM_INTENT", "intent", "FindInn"),
            state=finding,
        ),
        turn(
            "Try {the} Swan.",
            ("OFFER", "inn_name", "Swan"),
            service_call={"method": "FindInn"},
            service_results=INNS,
        ),
        turn("Book it", ("INFORM_INTENT", "intent", "BookInn"), state=booking),
        turn("Swan?", ("CONFIRM", "inn_name", "Swan")),
        turn("Yes", ("AFFIRM", ""), state=booking),
        turn("Booked.", ("NOTIFY_SUCCESS", ""), service_call={"method": "BookInn"}),
    ]
    dialogues = [
        {"dialogue_id": "1", "services": ["Inns_1"], "turns": turns},
        {"dialogue_id": "2", "services": ["Inns_1", "Other_1"], "turns": turns},
    ]
    (folder := tmp_path / "sgd" / "train").mkdir(parents=True)
    (folder / "schema.json").write_text(json.dumps([SCHEMA, SCHEMA | {"service_name": "Other_1"}]))
    (folder / "dialogues_001.json").write_text(json.dumps(dialogues))
    return folder


def test_a_service_becomes_a_search_and_a_call(budwood, sgd, tmp_path):
    result = budwood("import", "sgd", sgd.parent, "--service", "Inns_1", "-o", tmp_path)
    assert "1 dialogues use other services too" in result.output
    logged = [(actions_of(t), t.entity) for t in read_turns(tmp_path / "logs.jsonl")]
    assert logged == [(["offer"], "Swan #1"), (["confirm(book_inn)"], None), (["book_inn"], None)]
    _, town = read_utterances(tmp_path / "utterances.jsonl")[0].acts
    assert (town.value, town.start, town.end) == ("Hull", 10, 14)

    booked = []
    model = preferring(compile_file(tmp_path / "bot.dm"), "offer")
    chat = Agent(model, calls={"book_inn": booked.append}).start()
    assert chat.hear('find_inn(town = "Hull")').text == "Try {the} Bell."
    chat.hear("book_inn")
    assert chat.hear("affirm").text == "Booked."
    assert [call.slots for call in booked] == [{"inn_name": "Bell", "nights": 1}]


def actions_of(logged):
    return [str(action) for action in logged.system]


def test_a_service_must_be_chosen_and_its_files_sound(budwood, sgd, tmp_path):
    assert "it has Inns_1, Other_1" in budwood("import", "sgd", sgd, "-o", tmp_path).output
    (sgd / "dialogues_002.json").write_text("[\n{,")
    result = budwood("import", "sgd", sgd, "--service", "Inns_1", "-o", tmp_path)
    assert "dialogues_002.json:2: malformed JSON" in result.output


def test_a_gzip_bomb_among_the_dialogues_is_refused(budwood, sgd, tmp_path):
    (sgd / "dialogues_002.json.gz").write_bytes(gzip.compress(b" " * 2**22) * 2000)
    result = budwood("import", "sgd", sgd, "--service", "Inns_1", "-o", tmp_path)
    assert "more than the limit of 128 MB" in result.output


@pytest.fixture
def pydial(tmp_path):
    ontology = {
        "type": "bike",
        "informable": {"name": [], "frame size": ["small", "huge"], "folds": ["0", "1"]},
        "requestable": ["name", "price", "colour"],
        "system_requestable": ["frame size", "folds"],
    }
    (tmp_path / "Bikes-rules.json").write_text(json.dumps(ontology))
    with closing(sqlite3.connect(tmp_path / "Bikes-dbase.db")) as database, database:
        database.execute('CREATE TABLE Bikes (id, name, "frame size", folds, price)')
        rows = [("1", "Ace", "small", "0", "300"), ("2", "Ace", "small", "1", "450")]
        database.executemany("INSERT INTO Bikes VALUES (?, ?, ?, ?, ?)", rows)
    return tmp_path / "Bikes-rules.json"


def test_a_pydial_domain_searches_its_database(budwood, pydial, tmp_path):
    result = budwood("import", "pydial", pydial, "-o", tmp_path / "bot")
    assert "`colour` is no column" in result.output
    chat = Agent(
        preferring(
            compile_file(tmp_path / "bot" / "bot.dm"), "request(name)", "inform(price)", "offer"
        )
    ).start()
    assert actions(chat.hear('inform(frame_size = "small", folds = true)')) == ["offer"]
    assert chat.hear("request(price)").text == "The price of Ace is 450."
    assert [each.text for each in read_utterances(tmp_path / "bot" / "utterances.jsonl")] == [
        "huge"
    ]


def test_even_force_spares_the_input(budwood, pydial):
    result = budwood("import", "pydial", pydial, "-o", pydial.parent, "--force")
    assert (result.exit_code, "would overwrite the input" in result.output) == (1, True)


@pytest.mark.parametrize("name", ["formbot", "helpdesk-assistant", "financial-demo", "rasa-demo"])
def test_public_rasa_projects_import_without_diagnostics(data, tmp_path, name):
    assert import_rasa(data / "rasa" / name, tmp_path).counts["tests"] >= 3
    assert check_file(tmp_path / "bot.dm") == []
