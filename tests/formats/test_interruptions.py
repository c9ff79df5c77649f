"""A command that is killed, or runs out of room, leaves the old model and its inputs whole."""

import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from budwood.runtime.model.bud import load_model, save_model

COMMANDS = {
    "train": "train small.dm --logs logs.jsonl -o v3.bud",
    "extend": "extend v1.bud v2.dm --logs logs.jsonl -o v3.bud",
    "learn": "learn small.dm --dialogues 5 --no-advice -o v3.bud",
}
SMALL = """
entities restaurants from "restaurants.csv" key name
slot area informable
intent inform, bye
"""
# The worst moment to die: the new model is written, and has not yet replaced the old.
DIE_AT_RENAME = """
import os, sys
def die(event, paths):
    if event == "os.rename" and "v3.bud" in str(paths[1]):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
"""
# Small samples: a first model, in a new file, is written however it fares.
HURRY = """
from budwood.runtime.learning.companion import learn, starting
starting._DIALOGUES = starting._STEPS = learn._PROMOTION_DIALOGUES = learn._TEST_DIALOGUES = 30
"""


@pytest.fixture
def folder(tmp_path, restaurant, restaurant_models):
    for source in (restaurant, restaurant_models):
        shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    lines = (tmp_path / "logs.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "logs.jsonl").write_bytes(b"".join(lines[:200]))
    (tmp_path / "small.dm").write_text(SMALL)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def words(command, prelude=""):
    program = f"{prelude}\nfrom budwood.cli.main import main; main()"
    return [sys.executable, "-B", "-c", program, *COMMANDS[command].split()]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_any_moment(folder, command):
    """A stopped process has left on disk what a killed one would, so one run tries many moments."""
    if command == "learn":
        (folder / "v3.bud").unlink()
    before, rng, moments = contents(folder), random.Random(command), 0
    prelude = DIE_AT_RENAME + HURRY * (command == "learn")
    with subprocess.Popen(words(command, prelude), cwd=folder) as process:
        while process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            is_whole = before.items() <= contents(folder).items()
            process.send_signal(signal.SIGCONT if is_whole else signal.SIGKILL)
            moments += 1
            time.sleep(rng.uniform(0, 0.2))
    assert (process.returncode, moments > 3) == (-signal.SIGKILL, True)
    assert before == {name: each for name, each in contents(folder).items() if name[0] != "."}
    save_model(load_model(folder / "v1.bud"), folder / "v3.bud")
    assert not list(folder.glob(".*"))


def test_no_room_for_the_model(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    before = contents(folder)
    done = subprocess.run(
        words("extend"), cwd=folder, capture_output=True, text=True, preexec_fn=limit
    )
    assert done.returncode == 1
    assert "v3.bud" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents(folder) == before
