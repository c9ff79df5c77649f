import sys

import pytest

from budwood.cli.calls import load_calls
from budwood.dsl.errors import BudwoodError

SHOP = """
def reserve(call): return "booked"
CALLS = {"reserve": reserve}
class Shop:
    def reserve(self, call): return "booked"
shop = Shop()
"""


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    (tmp_path / "little_shop.py").write_text(SHOP)
    (tmp_path / "broken_shop.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("name", ["", ":CALLS", ":shop", ":reserve"])
def test_functions_come_from_a_module_a_mapping_or_an_object(name):
    assert load_calls(f"little_shop{name}")["reserve"](None) == "booked"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("little_shop.py", "takes MODULE:NAME"),
        ("little_shop:CALS", "nothing named 'CALS'"),
        ("absent_shop:CALLS", "No module named 'absent_shop'"),
        ("broken_shop:CALLS", "ZeroDivisionError"),
    ],
)
def test_a_bad_name_is_explained(spec, cause):
    with pytest.raises(BudwoodError, match=cause):
        load_calls(spec)
