import json
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from budwood.compiler.build import analyse, check_file
from budwood.runtime.importers.table import import_table

SHOP = """\
SKU,Product Name,Category,Price (£),hasWifi,Released,Opens,Phone,Notes
A1,Kettle,kitchen,19.99,yes,2027-01-05,09:00,01632 960001,Boils two litres in three minutes
A2,Toaster,kitchen,"1,200.50",no,2027-01-06,10:30,01632 960002,Takes four slices of thick bread
A3,Lamp,lighting,35,n/a,2027-01-06,11:00,01632 960003,Dims smoothly all the way to nothing
"""


def proposed(folder, text, name="products.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    import_table(folder / name, folder / "out")
    return compiled(folder / "out")


def compiled(folder):
    analysis = analyse(folder / "bot.dm")
    assert analysis.diagnostics == []
    return analysis.bot


def test_the_starter_is_clean_and_passes_its_own_tests(starter, budwood):
    assert check_file(starter / "bot.dm") == []
    result = budwood("test", starter / "bot.bud")
    assert result.exit_code == 0, result.stdout


def test_nothing_is_written_if_anything_is_in_the_way(tmp_path, budwood):
    (tmp_path / "app.py").write_text("mine")
    result = budwood("init", tmp_path)
    assert (result.exit_code, "app.py: exists already" in result.stderr) == (1, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"app.py": "mine"}


def test_types_and_uses_are_proposed(tmp_path):
    slots = proposed(tmp_path, SHOP).program.slots
    assert {name: (slot.type, slot.informable) for name, slot in slots.items()} == {
        "name": ("text", True),
        "sku": ("text", False),
        "category": ("text", True),
        "price": ("number", True),
        "has_wifi": ("flag", True),
        "released": ("date", True),
        "opens": ("time", True),
        "phone": ("text", False),
        "notes": ("text", False),
    }
    assert slots["has_wifi"].called == ("wifi",)


def test_a_flag_that_is_no_thing_to_have_gets_its_own_reply(tmp_path):
    actions = proposed(tmp_path, "name,In stock?,wifi\nOne,yes,no\n").program.actions
    assert actions["inform(in_stock)"].replies == (("In stock: ", "in_stock", "."),)
    assert actions["inform(wifi)"].replies == ()


def test_a_number_is_given_with_the_unit_in_its_heading(tmp_path):
    actions = proposed(tmp_path, "name,Price (£),Length (min)\nOne,5,60\n").program.actions
    assert actions["inform(price)"].replies == (("Price: £", "price", "."),)
    assert actions["inform(length)"].replies == (("Length: ", "length", " min."),)


def test_the_heading_tells_a_spreadsheets_dates_from_numbers(tmp_path):
    headings = "name,Start date,Due,Amount due,First session"
    bot = proposed(tmp_path, f"{headings}\nOne,46391,20270105,46391,46392\n")
    assert [*bot.table.row(0).values()] == ["One", "2027-01-04", "2027-01-05", 46391, 46392]
    [doubt] = [line for line in (tmp_path / "out/bot.dm").open() if "`is date`" in line]
    assert "46392 is 2027-01-05" in doubt


def test_a_spreadsheet_as_it_is_saved_gives_the_same_bot(tmp_path):
    (tmp_path / "clean").mkdir()
    saved = "\ufeffPrice list\r\n\r\n" + SHOP.replace("\n", "\r\n") + ",,,,,,,,\r\n"
    one, other = proposed(tmp_path, saved), proposed(tmp_path / "clean", SHOP)
    assert (one.program, one.table) == (other.program, other.table)


def test_digits_that_are_no_quantity_stay_as_written(tmp_path):
    bot = proposed(tmp_path, "name,branch,zip\nOne,007,10001\nTwo,120,10002\n")
    assert bot.table.row(0) == {"name": "One", "branch": "007", "zip": "10001"}


def test_a_column_in_doubt_is_text_and_the_file_says_why(tmp_path):
    bot = proposed(tmp_path, "name,opened\nOne,01/02/2027\nTwo,03/04/2027\n")
    assert bot.program.slots["opened"].type == "text"
    assert "could mean 2027-02-01 or 2027-01-02" in (tmp_path / "out/bot.dm").read_text()


def test_rows_are_numbered_if_nothing_tells_them_apart(tmp_path):
    rows = [
        {"名称": "同名", "菜": ["面", "饭"], "人均": 20, "x": {"y": 1}},
        {"名称": "同名", "人均": 35},
    ]
    bot = proposed(tmp_path, json.dumps(rows), "餐馆.json")
    assert bot.program.language == "zh"
    assert bot.table.row(0) == {"name": "同名", "菜": ("面", "饭"), "人均": 20, "row": "1"}
    assert "Left out:" in (tmp_path / "out/bot.dm").read_text(encoding="utf-8")


def test_a_table_in_the_folder_is_used_where_it_is(tmp_path, budwood, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sqlite3.connect("town.db") as database:
        database.executescript(
            "CREATE TABLE a (x); CREATE TABLE [old pubs] (name); INSERT INTO [old pubs] VALUES (1)"
        )
    database.close()
    assert "the tables are a, old pubs" in budwood("init", "--from", "town.db").stderr
    assert budwood("init", "--from", "town.db", "--table", "old pubs").exit_code == 0
    assert len(compiled(tmp_path).table) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bot.dm", "town.db"]


@pytest.mark.parametrize("text", ["", "name,area\n", "name\n \n"])
def test_an_empty_table_is_refused(tmp_path, budwood, text):
    (tmp_path / "t.csv").write_text(text)
    assert budwood("init", tmp_path / "out", "--from", tmp_path / "t.csv").exit_code == 1
    assert not (tmp_path / "out").exists()


AWKWARD = st.sampled_from(["name", "Name ", "slot", "id", "row", "key", "true", "offer", "2", "#"])
TEXT = st.text(st.characters(codec="utf-8"), min_size=1, max_size=6).filter(str.strip)
CELL = st.one_of(TEXT, st.integers(-3, 3), st.booleans(), st.none(), st.lists(TEXT, max_size=2))


@settings(max_examples=25)
@given(rows=st.lists(st.dictionaries(AWKWARD | TEXT, CELL, max_size=4), min_size=1, max_size=4))
def test_any_table_gives_a_bot_that_compiles(tmp_path_factory, rows):
    text = json.dumps([{"kind": "a", **row} for row in rows])
    assert len(proposed(tmp_path_factory.mktemp("any"), text, "rows.json").table) == len(rows)


def test_the_cambridge_restaurants_are_searched_as_their_ontology_says(data, tmp_path):
    import_table(data / "pydial" / "CamRestaurants-dbase.db", tmp_path)
    slots = compiled(tmp_path).program.slots.values()
    assert {s.name for s in slots if s.informable} == {"name", "area", "food", "price_range"}
