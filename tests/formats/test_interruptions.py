"""A command that is killed, or runs out of room, leaves the old model and its inputs whole."""

import resource
import shutil
import subprocess
import sys

import pytest

from budwood.runtime.model.bud import load_model

COMMANDS = {
    "train": "train v1.dm --logs logs.jsonl -o v3.bud",
    "extend": "extend v1.bud v2.dm --logs logs.jsonl -o v3.bud",
}
# The worst moment to die: the new model is written, and has not yet replaced the old.
DIE_AT_RENAME = """
import os, sys
def die(event, paths):
    if event == "os.rename" and "v3.bud" in str(paths[1]):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
"""


@pytest.fixture
def folder(tmp_path, restaurant, restaurant_models):
    for source in (restaurant, restaurant_models):
        shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def start(folder, command, prelude="", **options):
    program = f"{prelude}\nfrom budwood.cli.main import main; main()"
    words = [sys.executable, "-B", "-c", program, *COMMANDS[command].split()]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize("command", ["train", "extend"])
def test_a_kill_just_before_the_rename(folder, command):
    before = contents(folder)
    assert start(folder, command, DIE_AT_RENAME).returncode == -9
    assert before.items() <= contents(folder).items()
    load_model(folder / "v3.bud")


def test_no_room_for_the_model(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    before = contents(folder)
    done = start(folder, "extend", preexec_fn=limit)
    assert done.returncode == 1
    assert "v3.bud" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents(folder) == before
