import datetime
import json
import sqlite3
from contextlib import closing, suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.compiler import sheets
from budwood.compiler.json_lists import JsonLists
from budwood.compiler.program import Entities, Slot
from budwood.compiler.sheets import read_sheet
from budwood.compiler.table import build_table, table_from_rows
from budwood.dsl.errors import InputError

COLUMNS = {"name": "name", "price": "price", "phone": "Phone No"}
PLACES = Entities("places", "name", "name", COLUMNS)
SLOTS = {"price": Slot("price", "number")}
CLEAN = {"name": ["Café Uno", "Fig, Sumac"], "price": [12.5, 8], "phone": ["0044", None]}
CSV = 'name,price,Phone No\nCafé Uno,12.5,0044\n"Fig, Sumac",8,\n'
ROWS = [{"name": "Café Uno", "price": 12.5, "Phone No": "0044"}, {"price": 8, "name": "Fig, Sumac"}]


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", *, table=None, entities=PLACES, slots=SLOTS):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        sheet = read_sheet(tmp_path / name, table=table, expect=entities.columns.values())
        return build_table(sheet, entities, slots).columns

    return read


@pytest.fixture
def column(read):
    def column(slot_type, cells, separator="\t"):
        lines = [f"{key}{separator}{cell}" for key, cell in [("id", "x"), *enumerate(cells)]]
        entities = Entities("things", "id", "id", {"id": "id", "x": "x"})
        return read("\n".join(lines), entities=entities, slots={"x": Slot("x", slot_type)})["x"]

    return column


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CSV),
        ("T.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("t.csv", CSV.replace("\n", "\r")),
        ("t.csv", "\n" + CSV.replace("\n", "\n\n,,\n")),
        ("t.csv", 'Our "best" places, by name, with price, 2027\n\n' + CSV),
        ("t.csv", CSV.replace("0044\n", "0044\nname,price,Phone No\n")),
        ("t.csv", 'name,price,Phone No\nCafé Uno,12.5,0044,\n"Fig, Sumac",8,,\n'),
        ("t.csv", 'NAME , Price, phone_no\nCafé Uno , 12.5, 0044\n "Fig, Sumac", 8, \n'),
        ("t.csv", "sep=;\nList;;\nname;price;Phone No\nCafé Uno;12,5;0044\nFig, Sumac;8;\n"),
        ("t.tsv", "\tname\tprice\tPhone No\n0\tCafé Uno\t12.5\t0044\n1\tFig, Sumac\t8\t\n"),
        ("t.json", json.dumps(ROWS)),
        ("t.json", "\ufeff" + json.dumps({"version": 2, "places": ROWS}, indent=2)),
        ("t.jsonl", "\r\n\r\n".join(map(json.dumps, ROWS))),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, name, content):
    assert read(content, name) == CLEAN


def test_sqlite_is_read_by_table_name_and_left_as_it_was(read, tmp_path):
    path = tmp_path / "a #1?.db"
    database(
        path,
        '''CREATE TABLE other (x); CREATE TABLE "My ""Places""" (name, price, phone_no);
        INSERT INTO "My ""Places""" VALUES ('Café Uno', 12.5, '0044'), ('Fig, Sumac', '8', NULL)''',
    )
    before = path.read_bytes()
    assert read(None, path.name, table='my "places"') == CLEAN
    assert path.read_bytes() == before
    with pytest.raises(InputError, match="no table 'place'; the tables are other, My"):
        read(None, path.name, table="place")
    with pytest.raises(InputError, match="say which table"):
        read(None, path.name)


def test_a_missing_database_is_not_created(read, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(None, "absent.db", table="places")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("slot_type", "cells", "stored"),
    [
        ("number", ["1,234.50", "1,234", "-7"], [1234.5, 1234, -7]),
        ("number", ["1.234,50", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        ("number", ["1\u202f234", "1'000", "12,34,567", "1e3"], [1234, 1000, 1234567, 1000]),
        ("number", ["£12.50", "-$3", "8 €", "n/a", ""], [12.5, -3, 8, None, None]),
        ("number", ["1.234", "9007199254740993"], [1.234, 9007199254740993]),
        ("number", ["[1, 2.5]", "[]"], [(1, 2.5), None]),
        ("date", ["01/02/2027", "13/02/2027"], ["2027-02-01", "2027-02-13"]),
        ("date", ["01/02/2027", "2/13/2027"], ["2027-01-02", "2027-02-13"]),
        ("date", ["1.2.2027", "2027/2/1", "2027年2月1日"], ["2027-02-01"] * 3),
        ("date", ["1-Feb-2027", "February 1st, 2027", "2027-02-01 00:00:00"], ["2027-02-01"] * 3),
        ("time", ["7:30 p.m.", "19:30:00", "19h30", "12 AM"], ["19:30"] * 3 + ["00:00"]),
        ("flag", ["TRUE", "no", "1", "f"], [True, False, True, False]),
        ("text", ["007", "none", "[closed]"], ["007", "none", "[closed]"]),
        ("text", ['["thai", "lao"]', "['thai', 'lao']"], [("thai", "lao")] * 2),
    ],
)
def test_cells_take_their_stored_form(column, slot_type, cells, stored):
    assert repr(column(slot_type, cells)) == repr(stored)


@pytest.mark.parametrize(
    ("slot_type", "cells", "message"),
    [
        ("number", ["5", "1,234"], r":3: x is '1,234', which could mean 1234 or 1\.234"),
        ("number", ["1.5", "2,5"], r":3: x is '2,5', but another row has '1\.5'"),
        ("number", ["5", "about 6"], ":3: x is 'about 6', which is not a number"),
        ("number", ["inf"], "not a number"),
        ("number", ["1,2,3"], "not a number"),
        ("date", ["01/02/2027"], ":2: .* could mean 2027-02-01 or 2027-01-02"),
        ("date", ["13/02/2027", "02/13/2027"], ":3: .* another row has"),
        ("date", ["2027-02-30"], "not a date"),
        ("time", ["25:00"], "not a time"),
        ("flag", ["maybe"], "not a flag"),
    ],
)
def test_doubtful_cells_are_refused_by_line(column, slot_type, cells, message):
    with pytest.raises(InputError, match=message):
        column(slot_type, cells)


def test_a_point_among_semicolons_may_group_thousands(column):
    with pytest.raises(InputError, match="could mean"):
        column("number", ["1.234"], separator=";")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "name,price\na,1\n", "no column 'Phone No'; the columns are name, price"),
        ("t.csv", "name,price,Price,Phone No\na,1,2,3\n", "2 columns are headed 'price'"),
        ("t.csv", CSV + "café uno,1,2\n", ":4: duplicate key: .* also on line 2"),
        ("t.csv", CSV + '"two\nlines",1,2\n\n,1,2\n', ":7: the key, name, is empty"),
        ("t.csv", CSV + "Pie, Mash,1,\n", ":4: there are 3 headings, but this row has 4"),
        ("t.csv", CSV + "Pie,1\n", ":4: there are 3 headings, but this row has 2"),
        ("t.csv", CSV + '"Pie,1,2\nMash,1,2\n', ":4: a quoted cell is not closed"),
        ("t.csv", CSV + "Total,20.5,\n", ":4: the last row looks like a total"),
        ("t.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("t.csv", "", "no row of headings"),
        ("t.json", '[\n{"name": }]', ":2: this is not valid JSON"),
        ("t.json", "[" * 100_000, "too deep"),
        ("t.json", json.dumps([*ROWS, 5]), "row 3: expected a"),
        ("t.json", json.dumps([*ROWS, {"name": {"a": 1}}]), "row 3: name holds nested data"),
        ("t.json", json.dumps([*ROWS, {"name": "\ud83d"}]), "row 3: name holds half of a"),
        ("t.jsonl", json.dumps(ROWS[0]) + "\n\n{", ":3: this is not valid JSON"),
        ("t.db", CSV, "cannot be read as a SQLite database"),
        ("t.xlsx", "PK", "is a workbook"),
        ("t.csv.gz", "", "is compressed"),
        ("t.csv", "name," + "x," * 3000, "limit of 2,000 columns"),
        ("t.xml", "<a/>", "a table is a .csv"),
        ("t.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("t.jsonl", json.dumps(ROWS[0], ensure_ascii=False).encode("cp1252"), "not UTF-8"),
        ("t.csv", CSV + "Pie,1," + "0" * 140_000, ":4: a cell is over 131,072 characters"),
        ("t.json", "\n".join(map(json.dumps, ROWS)), ":2: .* is named .jsonl"),
        (
            "t.json",
            json.dumps([*ROWS, {"name": "a", "price": 1}, {"name": "b", "price": True}]),
            "row 4: price is 'true'",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_table_is_refused_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_too_many_rows_are_refused_in_every_format(read, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 1)
    database(
        tmp_path / "t.db",
        "CREATE VIEW endless AS"
        " WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x FROM n",
    )
    # What follows the limit is never read, or its fault would be reported.
    rows = json.dumps([{"nested": {}}] * 200)[:-1] + ", ?]"
    for content, name in [
        (CSV, "t.csv"),
        (CSV.replace("\n", "\r"), "t.csv"),
        (json.dumps(ROWS), "t.json"),
        (rows, "t.json"),
        (f'{{"places": {rows}}}', "t.json"),
        ("{}\n{}\n?\n", "t.jsonl"),
        (None, "t.db"),
    ]:
        with pytest.raises(InputError, match="limit of 1 rows"):
            read(content, name)


def test_rows_are_limited_and_lines_are_not(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 2)
    assert read("\ufeffPlaces\n" + CSV + ",,\n\n") == CLEAN
    assert read("\ufeff" + "\n\n\n".join(map(json.dumps, ROWS)), "t.jsonl") == CLEAN
    assert read(json.dumps([row | {"note": "[{},{},{}]"} for row in ROWS]), "t.json") == CLEAN


def test_a_column_may_first_appear_far_down(read):
    rows = [{"name": f"n{number}", "price": number} for number in range(300)]
    rows[200]["Phone No"] = "0044"
    assert read(json.dumps(rows), "t.json")["phone"] == [None] * 200 + ["0044"] + [None] * 99


def test_a_data_frames_headings_are_found_unprompted(tmp_path):
    (tmp_path / "t.csv").write_text(",name,price\n0,Fig,8\n1,Uno,9\n")
    assert read_sheet(tmp_path / "t.csv").headings == ("", "name", "price")


@given(
    st.lists(st.sampled_from([*"[]{},: 1", '"a"', '"a":', "[1]", '{"a":[2],"b":3}']), max_size=7)
)
def test_json_lists_accept_what_json_does(pieces):
    def outcome(read):
        with suppress(json.JSONDecodeError):
            return read("".join(pieces))

    def whole(text):
        value = json.loads(text)
        named = value if isinstance(value, dict) else {None: value}
        return {name: items for name, items in named.items() if isinstance(items, list)}

    assert outcome(lambda text: {n: list(i) for n, i in JsonLists(text).each()}) == outcome(whole)


def test_fresh_rows_go_by_heading_or_by_field():
    rows = [
        {"Name": "Café Uno", "price": Decimal("12.50"), "phone": "0044", "photo": b"unused"},
        {"name": "Fig, Sumac", "price": 8.0, "Phone No": float("nan")},
    ]
    assert table_from_rows(iter(rows), PLACES, SLOTS).columns == CLEAN
    assert len(table_from_rows([], PLACES, SLOTS)) == 0


def test_fresh_rows_may_hold_dates_and_sets():
    entities = Entities("days", "day", "day", {"day": "day", "tags": "tags"})
    rows = [{"day": datetime.date(2027, 2, 1), "tags": {"b", "a"}}]
    table = table_from_rows(rows, entities, {"day": Slot("day", "date")})
    assert table.row(0) == {"day": "2027-02-01", "tags": ("a", "b")}


@pytest.mark.parametrize("row", [{"price": 1}, "a name", {"name": "b", "price": "dear"}])
def test_a_bad_fresh_row_is_named(row):
    with pytest.raises(InputError, match="the rows given for places: row 2"):
        table_from_rows([{"name": "a"}, row], PLACES, SLOTS)


@given(
    cells=st.lists(st.text("0123456789,.;/-: \t\n\"'[]e²٣pm\0"), max_size=4),
    slot_type=st.sampled_from(["text", "number", "date", "time", "flag"]),
)
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, cells, slot_type):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    lines = [f"n{number},{cell},1" for number, cell in enumerate(cells)]
    path.write_text("\n".join(["name,price,Phone No", *lines]), encoding="utf-8")
    with suppress(InputError):
        sheet = read_sheet(path, expect=COLUMNS.values())
        table = build_table(sheet, PLACES, {"price": Slot("price", slot_type)})
        assert {len(column) for column in table.columns.values()} == {sheet.size}
