import pytest

from budwood.compiler.build import check_file, compile_file
from budwood.compiler.program import Fact, Program


def texts(rules):
    return [rule.text for rule in rules]


def test_actions_are_generated_for_the_slots_that_suit_them(folder):
    program = folder.compile("action book needs people confirms calls book")
    assert list(program.actions) == [
        "hello", "bye", "repeat", "reqmore",
        "request(area)", "confirm(area)", "select(area)", "inform(area)",
        "request(food)", "confirm(food)", "select(food)", "inform(food)",
        "inform(phone)", "request(people)", "confirm(people)", "select(people)",
        "offer", "nomatch", "a", "b", "book", "confirm(book)",
    ]  # fmt: skip
    assert Program.model_validate_json(program.model_dump_json()) == program


def test_statements_add_up(folder):
    program = folder.compile("""
        action book needs seat
        slot seat one of "In" called "place"
        slot seat one of "in", "out" default "OUT" called "spot"
        action book needs people accepts seat, area calls reserve: "One."
        action book: "Two."
    """)
    seat, book = program.slots["seat"], program.actions["book"]
    assert (seat.choices, seat.default, seat.called) == (("In", "out"), "out", ("place", "spot"))
    assert (book.needs, book.accepts) == (("seat", "people"), ("area",))
    assert book.replies == (("One.",), ("Two.",))


def test_values_take_their_stored_form(folder):
    program = folder.compile("""
        slot at is time default "7:30 pm"
        synonym "centre": "Down Town"
        never a if area = "down town" or people = "4.0"
    """)
    assert program.slots["at"].default == "19:30"
    assert texts(program.guards) == ['never a if area = "centre" or people = 4']


def test_only_the_columns_in_use_are_kept(folder):
    plain = compile_file(folder.bot(""))
    assert plain.program.entities.columns == {
        "area": "area", "food": "food", "phone": "Phone No", "name": "name",
    }  # fmt: skip
    assert "stars" not in plain.table.columns
    assert compile_file(folder.bot('action offer: "{stars}"')).table.columns["stars"] == ["3", "4"]


def test_a_requestable_slot_needs_a_column_or_a_call_that_returns_it(folder):
    assert folder.faults("slot code requestable") == [("missing-column", "code")]
    assert folder.faults("slot code requestable\naction book calls book returns code") == []


def test_a_fault_in_the_table_names_its_line(folder):
    folder.write("restaurants.csv", "name,area,food,Phone No\nx,a,b,1\nX,a,b,2\n")
    [found] = folder.check("")
    assert found.code == "bad-table"
    assert "restaurants.csv:3" in found.message


def test_sequences_are_flattened(folder):
    program = folder.compile("action outer does inner, b, a\naction inner does hello, a ends")
    assert program.actions["outer"].does == ("hello", "a", "b")
    assert program.actions["outer"].ends
    assert folder.faults("action both does a, b waits") == [("contradiction", "waits")]


def test_a_call_is_out_of_the_teachers_reach_however_deep_it_lies(folder):
    assert folder.faults("""
        action send calls send
        action form needs people does send
        action start does hello, form
        advise start
    """) == [("unsafe-advice", "start")]


def test_an_including_file_has_the_last_word(folder):
    folder.write("more.csv", "name,area,food,Phone No\nOnly One,a,b,1\n")
    folder.write(
        "parts/old.dm",
        'include "../base.dm"\nif user ask and known(area) then a\nadvise a\nnever a if turn > 9',
    )
    bot = compile_file(
        folder.bot("""
            advise b
            include "parts/old.dm"
            entities restaurants from "more.csv" key name
            action a: "New."
            if known(area) and user ask then b
            never b if turn > 9
        """)
    )
    program = bot.program
    assert program.actions["a"].replies == (("New.",),)
    assert [(rule.then, str(rule.place)) for rule in program.rules] == [(("b",), "bot.dm:6")]
    assert texts(program.advice) == ["advise b", "advise a"]
    assert [str(guard.place) for guard in program.guards] == ["parts/old.dm:4", "bot.dm:7"]
    assert [path.name for path in bot.sources] == ["base.dm", "old.dm", "bot.dm", "more.csv"]


def test_files_that_include_each_other_are_one_error(folder):
    folder.write("other.dm", 'include "bot.dm"')
    [found] = folder.check('include "other.dm"')
    assert "bot.dm → other.dm → bot.dm" in found.message


def test_a_file_is_read_once_however_many_paths_lead_to_it(folder):
    for level in range(40):
        folder.write(f"{level}.dm", f'include "{level + 1}.dm"\ninclude "./{level + 1}.dm"')
    folder.write("40.dm", "intent bye\nif user bye then bye")
    assert len(compile_file(folder.path / "0.dm").program.rules) == 1


def test_a_rename_reaches_through_included_files_and_keeps_the_column(folder):
    folder.write(
        "v1.dm",
        """
        include "base.dm"
        action book needs food confirms: "{food}"
        action confirm(book): "Sure?"
        intent ask: "is it {food}"
        if user ask and food = "thai" and not pending(book) then book, inform(food)
        """,
    )
    folder.write("v2.dm", 'include "v1.dm"\nslot cuisine was food\nintent query was ask')
    program = folder.compile('include "v2.dm"\nslot style was cuisine\naction order was book')
    assert list(program.slots) == ["area", "style", "phone", "people"]
    assert program.slots["style"].was == ("food", "cuisine")
    assert "food" in program.slots["style"].called
    assert program.entities.columns["style"] == "food"
    assert program.actions["order"].replies == (("", "style", ""),)
    assert program.actions["confirm(order)"].replies == (("Sure?",),)
    assert texts(program.rules) == [
        'if user query and style = "thai" and not pending(order) then order, inform(style)'
    ]


def test_a_rename_in_place_keeps_the_column_and_the_key(folder):
    text = 'entities r from "restaurants.csv" key name\nslot title requestable was name'
    entities = folder.compile(text, base=False).entities
    assert (entities.key, entities.label, entities.columns) == ("title", "title", {"title": "name"})


def test_a_drop_takes_what_depends_on_it_and_says_so(folder):
    folder.write(
        "v1.dm",
        """
        include "base.dm"
        intent ring: "ring them", "ring {phone}"
        intent request(phone): "number please"
        action say_number: "{phone}"
        action offer: "{name}, {phone}"
        if user ring then say_number
        if user request(slot) then inform(slot) for slot in area, phone
        never a, inform(phone) if turn > 9
        test "asks"
            user request(phone)
        """,
    )
    text = 'include "v1.dm"\ndrop slot phone'
    [warning] = folder.check(text)
    assert (warning.code, warning.severity) == ("dropped", "warning")
    assert sorted(related.span.line for related in warning.related) == [2, 3, 4, 5, 6, 9]
    program = folder.compile(text)
    assert not {"inform(phone)", "say_number"} & program.actions.keys()
    assert len(program.intents["ring"].phrases) == 1
    assert texts(program.rules) == ["if user request(area) then inform(area)"]
    assert texts(program.guards) == ["never a if turn > 9"]
    assert program.tests == ()


def test_an_action_does_not_outlive_a_slot_that_it_needs(folder):
    folder.write("v1.dm", 'include "base.dm"\naction book needs people calls book')
    folder.write("v2.dm", 'include "v1.dm"\naction book: "Booked!"\nif user ask then book')
    program = folder.compile('include "v2.dm"\ndrop slot people')
    assert "book" not in program.actions
    assert program.rules == ()


def test_a_dropped_name_can_be_declared_afresh(folder):
    assert folder.compile("drop slot people\nslot people is flag").slots["people"].type == "flag"
    assert folder.faults("drop slot people\nnever a if people > 1") == [("unknown-slot", "people")]


def test_a_file_can_drop_its_own_name(folder):
    assert list(folder.compile("slot x\nslot y\ndrop slot x", base=False).slots) == ["y"]


def test_test_blocks_become_scripts(folder):
    [script] = folder.compile("""
        action book needs people
        test "all forms"
            user "hello"
            system offer, inform(area) says "north"
            user inform(food = "thai", people = 2), bye
            system cancelled(book)
            system says "bye"
    """).tests
    assert [(step.text, step.acts, step.actions) for step in script.steps] == [
        ("hello", (), ()),
        ("north", (), ("offer", "inform(area)")),
        (None, (("inform", "food", "thai"), ("inform", "people", 2), ("bye", None, None)), ()),
        (None, (), ("cancelled(book)",)),
        ("bye", (), ()),
    ]


def test_a_form_can_have_steps_choices_and_conditional_replies(folder):
    program = folder.compile("""
        slot note is verbatim kept unless ask
        action form needs note does a, b
        action start does hello, form
        action stop cancels form waits choices "Yes", "No": "Stop?"
        action stop if people > 2: "All of you?"
    """)
    assert (program.slots["note"].kept, program.slots["note"].unless) == (True, ("ask",))
    assert program.actions["start"].does == ("hello", "form")
    stop = program.actions["stop"]
    assert (stop.cancels, stop.waits, stop.choices) == (("form",), True, ("Yes", "No"))
    crowd = ((Fact("value", slot="people", op=">", value=2),),)
    assert (stop.replies, stop.replies_if) == ((("Stop?",),), ((crowd, (("All of you?",),)),))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("".join(f"slot s{n}\n" for n in range(501)), "500 slots"),
        ("".join(f"intent i{n}\n" for n in range(2001)), "2,000 intents"),
        ("intent " + ", ".join(f"i{n}" for n in range(2001)), "2,000 intents"),
        ("never hello\n" * 20_001, "20,000 rules"),
        (f"never hello if {'(' * 65}turn > 1{')' * 65}", "64 deep"),
        ("never hello if " + " and ".join(["(turn > 1 or turn < 9)"] * 60), "64 alternatives"),
        (f'intent i: "{"(" * 2000}"', "16 deep"),
        ("?\n" * 5000, "200 errors"),
    ],
    ids=lambda value: value[:20],
)
def test_a_limit_is_named(folder, text, words):
    found = folder.check(text, base=False)[-1]
    assert found.code == "limit"
    assert words in found.message


def test_the_words_of_a_statement_are_limited(folder, monkeypatch):
    monkeypatch.setattr("budwood.dsl.parser.MAX_WORDS", 20)
    assert folder.faults("never hello if " + "not " * 1_000_000) == [("limit", "not")]
    assert folder.faults("slot x one of " + ", ".join(map(str, range(50)))) == []


def test_a_condition_may_nest_64_deep(folder):
    assert folder.check(f"never a if {'(' * 64}user inform(area){')' * 64}") == []


def test_check_reads_the_utterances_that_training_would(folder, budwood):
    folder.write("said.jsonl", '{"text": "bye", "acts": [{"intent": "bye"}]}\n{"text": "hi",}')
    result = budwood("check", folder.bot('utterances "said.jsonl"'))
    assert result.exit_code == 1
    assert "bot.dm:2:12: error" in result.output
    assert "said.jsonl:2:" in result.output


def test_many_statements_about_one_slot_are_within_the_limit(folder):
    assert folder.check("slot people kept\n" * 501) == []


def test_a_table_needs_rows(folder):
    folder.write("restaurants.csv", "name,area,food,Phone No\n")
    assert folder.faults("") == [("bad-table", '"restaurants.csv"')]


def test_grounded_rules_are_limited(folder, monkeypatch):
    monkeypatch.setattr("budwood.compiler.grounding.MAX_RULES", 5)
    assert [found.code for found in folder.check("never request(slot)\n" * 2)] == ["limit"]


def test_includes_nest_64_deep_at_most(folder):
    for level in range(66):
        folder.write(f"{level}.dm", f'include "{level + 1}.dm"' if level < 65 else "")
    assert check_file(folder.path / "1.dm") == []
    assert [found.code for found in check_file(folder.path / "0.dm")] == ["limit"]
