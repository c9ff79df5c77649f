import subprocess
import sys

import numpy as np
import pytest
import torch
from small_bots import GUIDE, compile_text

from budwood.runtime.learning.episodes import Batch, softmax
from budwood.runtime.learning.fitting import cross_entropy, mean_loss, squared_error
from budwood.runtime.learning.graft_training import gradients
from budwood.runtime.learning.grafting import graft
from budwood.runtime.learning.student import Student, fresh_network
from budwood.runtime.model.network import Network

ADDITIONS = (
    "slot wifi informable requestable\n",
    'intent park\naction park: "Here."\n',
    "intent x\n",
)


@pytest.mark.parametrize("grafts", [1, 2, 3])
@pytest.mark.parametrize(("kind", "loss"), [("gru", cross_entropy), ("q", squared_error)])
def test_a_grafts_gradients_are_those_that_torch_finds(tmp_path, kind, loss, grafts):
    rng = np.random.default_rng(grafts)

    def noise(*shape):
        return rng.normal(0, 0.3, shape).astype(np.float32)

    network = fresh_network(compile_text(tmp_path, GUIDE).program, kind, rng, units=(12, 8))
    for count in range(1, grafts + 1):
        network = graft(network, compile_text(tmp_path, GUIDE + "".join(ADDITIONS[:count])).program)
    network = Network(network.blocks, {n: noise(*w.shape) for n, w in network.weights.items()})
    turns, windows, actions = 4, 6, len(network.encoding.actions)
    legal = noise(turns, windows, actions) > -0.2
    targets = softmax(np.where(legal, noise(*legal.shape), -np.inf).reshape(-1, actions))
    batch = Batch(
        np.maximum(noise(turns, windows, len(network.encoding.features)), 0),
        noise(windows, network.state_size),
        legal,
        targets.reshape(legal.shape),
        np.maximum(noise(turns, windows), 0),
    )
    student = Student(network)
    own = {n.partition(".")[2]: w for n, w in student.trainable.items() if n[0] == str(grafts)}
    expected = torch.autograd.grad(mean_loss(student, batch, loss), [*own.values()])
    found = gradients(network, batch)
    assert found.keys() == own.keys()
    for name, gradient in zip(own, expected, strict=True):
        assert found[name].dtype == np.float32
        np.testing.assert_allclose(found[name], gradient.numpy(), rtol=1e-3, atol=1e-5)


def test_a_graft_does_not_import_torch(tmp_path, restaurant, restaurant_models):
    script = (
        "import sys; from budwood.runtime.learning.extend import extend\n"
        "assert extend(*sys.argv[1:4], logs=sys.argv[4]).trained and 'torch' not in sys.modules"
    )
    paths = restaurant_models / "v1.bud", restaurant / "v2.dm", tmp_path / "v2.bud"
    subprocess.run([sys.executable, "-c", script, *paths, restaurant / "logs.jsonl"], check=True)
