import subprocess
import sys

import pytest

TESTS = """
test "gives the number"
    user hello
    user request(phone)
    system inform(phone)

test "says goodbye too soon"
    user ask_parking
    system bye
"""


# Only this plug-in is loaded, and by its entry point.
ALONE = ["--disable-plugin-autoload", "-p", "budwood"]


@pytest.fixture
def run_pytest(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run():
        pytest.main(ALONE)
        return capsys.readouterr().out

    return run


def test_blocks_run_against_a_named_model(bookings, run_pytest):
    (bookings.parent / "tests.dm").write_text(TESTS)
    (bookings.parent / "pytest.ini").write_text("[pytest]\nbudwood_model = bot.bud")
    shown = run_pytest()
    assert "1 failed, 1 passed" in shown
    assert "tests.dm:9: expected bye, but the bot did say_parking, reqmore" in shown
    unreached = shown.partition("rules of bot.bud that no test reaches")[2].partition("summary")[0]
    assert "if user book_table then book" in unreached
    assert "then welcome" not in unreached


def test_a_bot_is_trained_once_for_each_version(tmp_path, run_pytest):
    bot = 'intent hello\naction hello: "Hi."\ntest "greets"\n    system hello says "Hi."\n'
    (tmp_path / "bot.dm").write_text(bot)
    assert "1 passed" in run_pytest()
    (model,) = tmp_path.glob(".pytest_cache/**/*.bud")
    written = model.stat().st_mtime_ns
    assert "1 passed" in run_pytest()
    assert model.stat().st_mtime_ns == written
    (tmp_path / "bot.dm").write_text(bot.replace(': "Hi."', ': "Yo."'))
    assert 'the reply does not say "Hi."' in run_pytest()


def test_a_mistake_in_the_file_is_a_collection_error_with_a_caret(tmp_path, run_pytest):
    (tmp_path / "bot.dm").write_text('intent hello\ntest "greets"\n    user helo\n')
    shown = run_pytest()
    assert "bot.dm:3:10" in shown
    assert "^^^^" in shown
    assert "Traceback" not in shown


def test_a_project_without_test_blocks_imports_nothing_more(tmp_path):
    (tmp_path / "game.dm").write_text("/mob/verb/test()\n")
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith(('budwood.', 'numpy'))}\n"
        "    assert ours == {'budwood.cli', 'budwood.cli.pytest_plugin'}\n"
    )
    command = [sys.executable, "-m", "pytest", *ALONE]
    assert b"1 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
