import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from budwood.runtime.model.bud import load_model

BOOK = "/hello\n/book_table\n/inform(people=4)\n/affirm\n"


@pytest.fixture
def chat(bookings, budwood, monkeypatch):
    monkeypatch.chdir(bookings.parent)
    monkeypatch.syspath_prepend(bookings.parent)
    return lambda typed, *options: budwood("chat", bookings, *options, stdin=typed)


def test_it_says_that_results_are_placeholders(chat):
    result = chat(BOOK)
    assert "Without --calls, reserve will only return placeholders" in result.stderr
    assert "[yes | no]\nbot> Booked: <reference>.\n" in result.stdout


def test_a_call_is_made_and_cannot_be_undone(chat):
    Path("chat_app.py").write_text("def reserve(call): return {'reference': '[b]\\x1b[2J{x}'}")
    result = chat(BOOK + "/undo\n", "--calls", "chat_app")
    assert "Booked: [b]\\x1b[2J{x}." in result.stdout
    assert "cannot be taken back" in result.stderr
    assert "placeholders" not in result.stderr


def test_the_author_is_told_why_a_call_failed(chat):
    Path("broken_app.py").write_text("def reserve(call): raise KeyError('table')")
    assert "KeyError('table')" in chat(BOOK, "--calls", "broken_app").stderr


def test_explain_shows_the_acts_the_slots_and_the_rule(chat):
    shown = chat('/inform(food="thai")\n/request(phone)\n', "--explain").stdout
    assert "heard    1.00 request(phone)" in shown
    assert 'slots    food = "thai"' in shown
    assert "because  network: offer" in shown
    assert ": if user request(slot) then inform(slot)" in shown


def test_a_mistake_does_not_end_the_conversation(chat):
    result = chat(f'/confirm(area=\n{"x" * 5000}\n/wibble\n/undo\n/undo\n/inform(food="italian")\n')
    assert result.exit_code == 0
    for message in ("cannot read the acts", "4,000", "does not know wibble", "no turn to take"):
        assert message in result.stderr
    assert "Roma" in result.stdout.splitlines()[-1]


def test_undo_forgets_the_turn(chat):
    last = chat('/inform(area="south")\n/undo\n/inform(food="italian")\n').stdout.splitlines()[-1]
    assert "Roma" in last


def test_a_saved_conversation_is_a_test_that_passes(chat, budwood, bookings):
    Path("my tests.dm").write_bytes(b"# mine\r\n# no newline")
    typed = (
        '/wibble\n/book_table\n/inform(people="lots")\n/cancel\n/save my tests.dm say "no" twice'
    )
    chat(typed)
    saved = Path("my tests.dm").read_bytes()
    assert saved.startswith(b'# mine\r\n# no newline\r\n\r\ntest "say \\"no\\" twice"\r\n')
    assert "1 of 1 tests passed (4 of 4 turns)" in budwood("test", bookings, "my tests.dm").stdout


def test_save_writes_only_to_dm_files(chat, bookings):
    before = bookings.read_bytes()
    assert "saved in a .dm file" in chat("/hello\n/save bot.bud\n").stderr
    assert bookings.read_bytes() == before


def test_the_starter_books_in_words_with_its_own_application(starter, budwood, monkeypatch):
    monkeypatch.chdir(starter)
    monkeypatch.syspath_prepend(starter)
    typed = "the Lantern Inn\nbook it for 30 nights from tomorrow\nyes\n3\nyes\n"
    lines = budwood("chat", "bot.bud", "--calls", "app", stdin=typed).stdout.splitlines()
    assert "bot> We take bookings for 1 to 14 nights. For how many nights?" in lines
    assert lines[-1].startswith("bot> You are booked at Lantern Inn")


class Screen:
    """`budwood chat` on a real terminal."""

    def __init__(self, folder, *options):
        self.terminal, theirs = os.openpty()
        command = [Path(sys.executable).with_name("budwood"), "chat", "bot.bud", *options]
        self.process = subprocess.Popen(
            command, cwd=folder, stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)

    def expect(self, text):
        seen, deadline = b"", time.monotonic() + 90
        while text.encode() not in seen:
            assert time.monotonic() < deadline and b"Traceback" not in seen, seen
            if select.select([self.terminal], [], [], 1)[0]:
                seen += os.read(self.terminal, 1)

    def type(self, line):
        self.expect("you> ")
        os.write(self.terminal, f"{line}\n".encode())


def test_watch_extends_the_model_and_goes_on(starter, tmp_path):
    shutil.copytree(starter, tmp_path, dirs_exist_ok=True)
    bot, model = tmp_path / "bot.dm", (tmp_path / "bot.bud").read_bytes()
    text = bot.read_text()
    screen = Screen(tmp_path, "--watch", "-o", "new.bud")
    try:
        screen.type("somewhere cheap in the centre with parking")
        screen.expect("The Coach House")
        bot.write_text(text + 'action inform(phone) "Ring {phone}."')
        screen.expect("Going on with the last model that worked")
        bot.write_text(text + 'action inform(phone): "Ring {phone}."')
        screen.expect("Updated from bot.dm")
        screen.type("what is the phone number")
        screen.expect("Ring 01632 960101.")
        uncommented = (
            line.removeprefix("# ") if "_pets" in line else line for line in text.split("\n")
        )
        bot.write_text("\n".join(uncommented))
        screen.expect("Trained from bot.dm")
        screen.type("can I bring my dog?")
        screen.expect("Dogs are welcome")
        screen.type("/quit")
        assert screen.process.wait(60) == 0
    finally:
        screen.process.kill()
        screen.process.wait()
        os.close(screen.terminal)
    assert "ask_pets" in load_model(tmp_path / "new.bud").program.intents
    assert (tmp_path / "bot.bud").read_bytes() == model


def test_it_stops_quietly_when_nobody_reads_on(bookings):
    script = 'yes /hello | head -9999 | "$0" chat "$1" | head -1'
    program = Path(sys.executable).with_name("budwood")
    done = subprocess.run(["sh", "-c", script, program, bookings], capture_output=True, text=True)
    assert done.stdout.startswith("bot> ")
    assert "pipe" not in done.stderr
