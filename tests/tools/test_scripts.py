import json
from xml.etree import ElementTree

import pytest

BOOKING = """
    user inform(food = "thai")
    user book_table
    system request(people)
    user inform(people = 4)
    system confirm(book)
"""


@pytest.fixture
def run(bookings, budwood, monkeypatch):
    monkeypatch.chdir(bookings.parent)

    def run(steps, *options):
        (bookings.parent / "tests.dm").write_text(f'test "one"{steps}', encoding="utf-8")
        return budwood("test", bookings, "tests.dm", *options)

    return run


def counts(result):
    report = json.loads(result.stdout)
    assert result.exit_code == (report["passed"] < report["turns"])
    return report["passed"], report["turns"]


@pytest.mark.parametrize(
    ("steps", "passed", "turns"),
    [
        ("system hello", 1, 1),
        ("system offer", 0, 1),
        ("user hello", 0, 0),
        ('user inform(food = "thai") system offer says "LOTUS"', 1, 1),
        ('user inform(food = "thai") system offer says "Roma"', 0, 1),
        ('user inform(food = "thai") system says "Lotus"', 1, 1),
        ('user inform(food = "thai") system offer, reqmore', 0, 1),
        ("user ask_parking system welcome", 1, 1),
        ("user ask_parking system say_parking, reqmore", 1, 1),
        ("user ask_parking system say_parking system reqmore", 2, 2),
        ("user ask_parking system reqmore, say_parking", 0, 1),
        ("user ask_parking system say_parking", 0, 1),
        ("user hello user request(phone, area) system inform(phone)", 1, 1),
        ("user hello user request(phone, area) system inform(area), inform(phone)", 1, 1),
        ("user hello user request(phone) system inform(area)", 0, 1),
        ("user hello system bye user request(phone) system inform(phone)", 1, 2),
        (BOOKING + '    user affirm system book says "<reference>"', 3, 3),
        (BOOKING + "    user cancel system cancelled(book)", 3, 3),
        (BOOKING + "    user affirm system cancelled(book)", 2, 3),
    ],
)
def test_what_a_system_step_asserts(run, steps, passed, turns):
    assert counts(run(f" {steps}", "--json")) == (passed, turns)


def test_a_failure_shows_the_conversation_its_place_and_its_cause(run):
    result = run("\n  user hello\n  user request(phone)\n  system bye\n  user bye\n  system hello")
    assert result.exit_code == 1
    assert "  user  request(phone)\n  bot   The phone number of Lotus is 0111.\n" in result.stdout
    assert "tests.dm:4: expected bye, but the bot did inform(phone)" in result.stdout
    assert "if user request(slot) then inform(slot)" in result.stdout
    assert "1 later step failed too." in result.stdout


def test_calls_reach_the_application_only_when_named(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "scripted_app.py").write_text("def reserve(call): return {'reference': 'K4'}")
    steps = BOOKING + '    user affirm system book says "K4"'
    assert counts(run(steps, "--json")) == (2, 3)
    assert counts(run(steps, "--json", "--calls", "scripted_app")) == (3, 3)


def test_rules_and_guards_that_no_test_reaches_are_listed(run):
    def unreached(steps):
        return [each["rule"] for each in json.loads(run(steps, "--json").stdout)["unreached_rules"]]

    others = ["if user request(slot) then inform(slot)", "if user ask_parking then welcome"]
    assert unreached(BOOKING) == [*others, "never book if people > 12"]
    assert unreached(BOOKING + "    user inform(people = 13)") == others


def test_junit_is_well_formed_whatever_the_text(run, tmp_path):
    run(' system says "<a>\\u001b&"\ntest "two]]>" system hello', "--junit", "out.xml")
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [(case.get("name"), len(case)) for case in suite] == [("one", 1), ("two]]>", 0)]
    assert "<a>" in suite.find("testcase/failure").text


def test_a_name_that_the_model_lacks_is_a_diagnostic(run):
    result = run("\n    user book_tabel")
    assert result.exit_code == 1
    assert "tests.dm:2:10" in result.stderr
    assert "book_table" in result.stderr


def test_an_included_test_runs_once(run, tmp_path):
    (tmp_path / "all.dm").write_text('include "tests.dm"\ntest "two" system hello')
    assert counts(run(" system hello", "all.dm", "--json")) == (2, 2)


def test_having_no_tests_is_not_a_pass(bookings, budwood):
    result = budwood("test", bookings)
    assert (result.exit_code, "has no `test` blocks" in result.stderr) == (1, True)


def test_junit_never_replaces_an_input(run, bookings):
    before = bookings.read_bytes()
    assert run(" system hello", "--junit", bookings).exit_code == 1
    assert run(" system hello", "--junit", "bot.dm").exit_code == 2
    assert bookings.read_bytes() == before
