"""Learning from labelled sentences, and scoring on them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from budwood.compiler.build import compile_file
from budwood.dsl.errors import BudwoodError
from budwood.runtime.language.fitting import fit_parser
from budwood.runtime.language.lessons import labelled_examples

BOT = """domain music
slot artist
slot volume one of "loud", "quiet"
intent inform, play, greet
utterances "labelled.jsonl"
"""
ARTISTS = ["Nina Simone", "Bach", "Miles Davis", "Fela Kuti", "Bjork", "Ravi Shankar"]


def line(text, *acts):
    keys = "intent", "slot", "value", "start", "end"
    return (
        json.dumps({"text": text, "acts": [dict(zip(keys, a, strict=False)) for a in acts]}) + "\n"
    )


@pytest.fixture(scope="module")
def music(learner, tmp_path_factory):
    lines = [
        line(f"{lead} {name}{tail}", ["play"], ["inform", "artist", name])
        for name in ARTISTS
        for lead, tail in [("play something by", ""), ("put on some", " for me")]
    ]
    lines += [line("play the King", ["play"], ["inform", "artist", "Elvis Presley", 5, 13])]
    lines += [line(text, ["inform", "volume", "loud"]) for text in ("crank it up", "crank it")]
    lines += [line("make it kwiet", ["inform", "volume", "quiet"])]
    lines += [line(text, ["greet"]) for text in ("hi", "hello", "hey")]
    lines += [line("book a flight", ["fly"])]
    folder = tmp_path_factory.mktemp("music")
    (folder / "labelled.jsonl").write_text("".join(lines))
    return learner(folder, BOT)


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("play something by Etta James", "inform(artist=Etta James) play"),
        ("put on some bach", "inform(artist=Bach) play"),
        ("play the king", "inform(artist=Elvis Presley) play"),
        ("crank it up please", "inform(volume=loud)"),
        ("good morning", "greet"),
        ("book a flight", "null"),
    ],
)
def test_learns_with_and_without_spans(music, text, acts):
    assert music.best(text) == acts


def test_a_misspelt_value_is_learned_without_its_offsets(music):
    spans = music.parser.spans("kwiet please")
    assert [(each.value, each.start, each.end) for each in spans] == [("quiet", 0, 5)]


def test_fitting_is_repeatable_whatever_the_hash_seed(music):
    code = (
        "import hashlib, json, sys\n"
        "from budwood.compiler.build import compile_file\n"
        "from budwood.runtime.language.fitting import fit_parser\n"
        "part = fit_parser(compile_file(sys.argv[1]), seed=0)\n"
        "print(json.dumps([part.data, part.arrays['0.token'].tolist()]))"
    )
    command = [sys.executable, "-c", code, music.folder / "bot.dm"]
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout) == [music.part.data, music.part.arrays["0.token"].tolist()]


def test_eval_scores_and_names_the_confusions(budwood, restaurant_models, tmp_path):
    path = tmp_path / "labelled.jsonl"
    path.write_text(
        line("THAI food", ["inform", "food", "Thai"])
        + line("downtown", ["inform", "area", "center"])
        + line("goodbye \x1b[2J", ["request", "phone"])
        + line("is it cheap", ["confirm", "pricerange", "cheap"])
    )
    command = "eval", restaurant_models / "v1.bud", "--utterances", path
    report = json.loads(budwood(*command, "--json").output)
    assert report["intent_accuracy"] == 3 / 4
    assert report["slot_f1"] == 1
    assert report["act_f1"] == pytest.approx(2 / 3)
    assert report["unknown_acts"] == {"confirm(pricerange)": 1}
    shown = budwood(*command).output
    assert "expected request(phone), heard bye" in shown
    assert "\x1b" not in shown


def test_eval_refuses_an_empty_file(budwood, restaurant_models, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    result = budwood("eval", restaurant_models / "v1.bud", "--utterances", tmp_path / "empty.jsonl")
    assert result.exit_code == 1
    assert "no utterances" in result.output


def test_a_folder_without_an_encoder_is_refused(music, tmp_path):
    with pytest.raises(BudwoodError, match=r"has no onnx/model_quantized\.onnx"):
        fit_parser(music.bot, seed=0, embeddings=str(tmp_path))


def test_embeddings_catch_paraphrases_that_share_no_word(learner, tmp_path):
    source = 'domain vet\nintent sick: "my dog is ill", "the cat has been vomiting"\n'

    def part(bot):
        try:
            return fit_parser(bot, seed=0, embeddings="Xenova/all-MiniLM-L6-v2")
        except BudwoodError as error:
            pytest.skip(f"no encoder: {error}")

    vet = learner(tmp_path, source, part)
    assert vet.part.arrays["encoder"].dtype == np.uint8
    assert vet.best("our puppy seems unwell") == "sick"
    assert vet.best("what is the capital of Peru") == "null"


def test_a_synonym_leaves_alone_a_label_that_is_a_cell(tmp_path):
    (tmp_path / "rows.csv").write_text("name,area,team\nAda,centre,Downtown\n")
    labels = [{"intent": "inform", "slot": slot, "value": "downtown"} for slot in ("area", "team")]
    (tmp_path / "said.jsonl").write_text(json.dumps({"text": "downtown", "acts": labels}))
    (tmp_path / "bot.dm").write_text(
        'entities staff from "rows.csv" key name\nslot area informable\nslot team informable\n'
        'synonym "centre": "downtown"\nintent inform\nutterances "said.jsonl"\n'
    )
    [example] = labelled_examples(compile_file(tmp_path / "bot.dm"))
    assert [act.value for act in example.acts] == ["centre", "downtown"]
