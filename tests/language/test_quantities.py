from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.runtime.language.pack import load_language
from budwood.runtime.language.quantities import Quantities
from budwood.runtime.language.tokens import tokenise

WEDNESDAY = date(2027, 1, 6)
READERS = {code: Quantities(load_language(code)) for code in ("en", "zh")}


def read(text, kinds):
    """The values of the longest stretch that reads as one of these kinds."""
    reader = READERS["en" if text.isascii() or "£" in text else "zh"]
    found = [each for each in reader.find(tokenise(text), WEDNESDAY) if each.type in kinds]
    longest = max((each.end - each.start for each in found), default=0)
    return list(dict.fromkeys(each.value for each in found if each.end - each.start == longest))


NUMBERS = {
    "twenty-one": 21,
    "a hundred and five": 105,
    "two thousand three hundred": 2300,
    "a dozen": 12,
    "a couple": 2,
    "1,250.50": 1250.5,
    "2.5 million": 2_500_000,
    "-3": -3,
    "under £50": "<50",
    "no more than 50": "<=50",
    "4.5 or more": ">=4.5",
    "between thirty and fifty": "30..50",
    "30-50": "30..50",
    "两位": 2,
    "十五": 15,
    "一百二": 120,
    "一百零二": 102,
    "两千五": 2500,
    "3万": 30_000,
    "一万三千": 13_000,
    "５０元以下": "<=50",
    "不到一百": "<100",
    "100到200块": "100..200",
}
TIMES = {
    "7pm": "19:00",
    "7:30 a.m.": "07:30",
    "07:30": "07:30",
    "7.30": "19:30",
    "10": "10:00",
    "12 am": "00:00",
    "noon": "12:00",
    "half past seven": "19:30",
    "a quarter to one": "12:45",
    "ten to nine in the evening": "20:50",
    "seven forty five": "19:45",
    "tonight, at nine": "21:00",
    "two at night": "02:00",
    "晚上七点半": "19:30",
    "早上8点一刻": "08:15",
    "中午12点8个人": "12:00",
    "中午一点": "13:00",
    "十点，两个人": "10:00",
    "三点零五分": "15:05",
}
DATES = {
    "today": "2027-01-06",
    "the day after tomorrow": "2027-01-08",
    "on Monday": "2027-01-11",
    "this Friday": "2027-01-08",
    "next Friday": "2027-01-15",
    "in two weeks": "2027-01-20",
    "the 3rd": "2027-02-03",
    "twenty-first of May": "2027-05-21",
    "January 2": "2028-01-02",
    "Friday, March 5th, 2027": "2027-03-05",
    "29 February": "2028-02-29",
    "2027-03-04": "2027-03-04",
    "25/12": "2027-12-25",
    "大后天": "2027-01-09",
    "下周五": "2027-01-15",
    "周三十二点": "2027-01-06",
    "星期天": "2027-01-10",
    "1月8日": "2027-01-08",
    "三天后": "2027-01-09",
}


@pytest.mark.parametrize(("text", "value"), NUMBERS.items())
def test_numbers_and_bounds(text, value):
    assert read(text, ("number", "bound")) == [value]


@pytest.mark.parametrize(("text", "value"), TIMES.items())
def test_times(text, value):
    assert read(text, ("time",)) == [value]


@pytest.mark.parametrize(("text", "value"), DATES.items())
def test_dates(text, value):
    assert read(text, ("date",)) == [value]


def test_an_ambiguous_date_has_both_readings():
    assert read("3/4/2027", ("date",)) == ["2027-04-03", "2027-03-04"]


@pytest.mark.parametrize("text", ["I may go", "31/02/2027", "the first one", "K42", "25:61"])
def test_what_is_no_date_or_time(text):
    assert "date" not in [each.type for each in READERS["en"].find(tokenise(text), WEDNESDAY)]
    assert read(text.replace("one", ""), ("time",)) == []


@given(
    st.text("0123456789:./-, 一二十百万点半月日周零", max_size=25), st.sampled_from(["en", "zh"])
)
def test_any_figures_give_spans_of_the_text(text, code):
    tokens = tokenise(text)
    for each in READERS[code].find(tokens, WEDNESDAY):
        assert 0 <= each.start < each.end <= len(tokens.words)
