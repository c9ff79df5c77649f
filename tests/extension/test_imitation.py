import json

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from budwood.runtime import Agent
from budwood.runtime.learning.student import Student, fresh_network
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.logs import read_turns, write_logs


def accuracy(budwood, model, logs):
    result = budwood("eval", model, "--logs", logs, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["accuracy"]


def test_a_model_imitates_conversations_that_it_has_not_seen(budwood, restaurant, tmp_path):
    turns = list(read_turns(restaurant / "logs.jsonl"))
    held_out = set(sorted({turn.conversation for turn in turns})[::4])
    write_logs(tmp_path / "train.jsonl", [t for t in turns if t.conversation not in held_out])
    write_logs(tmp_path / "test.jsonl", [t for t in turns if t.conversation in held_out])
    budwood("train", restaurant / "v1.dm", "--logs", tmp_path / "train.jsonl", "-o", tmp_path / "m")
    assert accuracy(budwood, tmp_path / "m", tmp_path / "test.jsonl") > 0.85


def test_replies_stand_in_for_actions(budwood, restaurant_models, tmp_path):
    model = restaurant_models / "v2.bud"

    chat = Agent.load(model).start()
    said = ['inform(food="italian")', 'inform(area="north", pricerange="cheap")']
    said += [
        "request(phone), request(address)",
        'confirm(area="west")',
        "reqalts",
        "reqalts",
        "bye",
    ]
    turns = [chat.hear(acts).to_log("c") for acts in said]
    write_logs(tmp_path / "old.jsonl", [replace(t, system=None, entity=None) for t in turns])
    assert accuracy(budwood, model, tmp_path / "old.jsonl") == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"reply": "Beep boop"}, "Beep boop"),
        ({"system": [{"action": "dance"}]}, "dance"),
        ({"system": [{"action": "inform", "slot": "phone"}]}, "guard"),
        ({}, "nothing to imitate"),
    ],
)
def test_logs_with_no_usable_answer_are_refused(budwood, restaurant, tmp_path, answer, cause):
    (tmp_path / "l.jsonl").write_text(json.dumps({"conversation": "c", "text": "hi"} | answer))
    paths = restaurant / "v1.dm", "--logs", tmp_path / "l.jsonl", "-o", tmp_path / "m.bud"
    result = budwood("train", *paths)
    assert (result.exit_code, cause in result.output) == (1, True)
    assert not (tmp_path / "m.bud").exists()


def test_numpy_and_torch_give_the_same_scores(restaurant_models):
    network = load_model(restaurant_models / "v3.bud").network
    features = np.random.default_rng(0).random((6, 3, len(network.encoding.features)), np.float32)
    trained = Student(network).unroll(torch.from_numpy(features)).detach().numpy()
    memory = network.blank(3)
    for turn, expected in zip(features, trained, strict=True):
        scores, memory = network.step(turn, memory)
        awake = scores > -np.inf
        assert scores[awake] == pytest.approx(expected[awake], rel=1e-3, abs=1e-3)


def test_the_recurrent_layer_is_torchs_gru(restaurant_models):
    program = load_model(restaurant_models / "v1.bud").program
    student = Student(fresh_network(program, "gru", np.random.default_rng(0)))
    ours = student.weights
    gru = torch.nn.GRU(len(student.encoding.features), student.state_size)
    names = {"weight_ih_l0": ours["input"].T, "weight_hh_l0": ours["recurrent"].T}
    gru.load_state_dict(
        names | {"bias_ih_l0": ours["input_bias"], "bias_hh_l0": ours["recurrent_bias"]}
    )
    features = torch.rand(5, 2, gru.input_size, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(student.states(features), gru(features)[0], atol=1e-5)
