import json

import pytest

BOT = """domain 餐厅 language zh
entities 餐厅 from "rows.csv" key 名称
slot 名称 informable requestable
slot 菜系 informable requestable
slot 商圈 informable requestable
slot 人均 informable requestable is number
slot 电话 requestable
slot 人数 is number
slot 日期 is date
slot 时间 is time
intent hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts
intent 订座: "[帮我](订|预订)[{日期}][{时间}][{人数}个人]的位子"
utterances "labelled.jsonl"
"""
ROWS = "名称,菜系,商圈,人均,电话\n椒麻记,川菜,中关村,45,101\n南粤楼,粤菜,三里屯,120,102\n"
HOT_POT = {"intent": "inform", "slot": "菜系", "value": "火锅", "start": 3, "end": 5}


@pytest.fixture(scope="module")
def chinese(learner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chinese")
    (folder / "rows.csv").write_text(ROWS, "utf-8")
    (folder / "labelled.jsonl").write_text(json.dumps({"text": "我想吃火锅", "acts": [HOT_POT]}))
    return learner(folder, BOT)


@pytest.mark.parametrize(
    ("text", "asked", "acts"),
    [
        ("不要川菜", None, "deny(菜系=川菜)"),
        ("它是在三里屯吗？", None, "confirm(商圈=三里屯)"),
        ("电话是多少", None, "request(电话)"),
        ("人均五十以下", None, "inform(人均=<=50)"),
        ("随便", "菜系", "inform(菜系=dontcare)"),
        ("两位", "人数", "inform(人数=2)"),
        ("谢谢，再见", None, "bye thankyou"),
        ("还有别的吗", None, "reqalts"),
        (
            "订明天中午12点8个人的位子",
            None,
            "inform(人数=8) inform(日期=2027-01-07) inform(时间=12:00) 订座",
        ),
        (
            "帮我订南粤楼明天中午12点8个人的位子",
            None,
            "inform(人数=8) inform(名称=南粤楼) inform(日期=2027-01-07) inform(时间=12:00) 订座",
        ),
        ("好的", None, "affirm"),
        ("今天天气怎么样", None, "null"),
        ("我喜欢踢足球", None, "null"),
    ],
)
def test_understands(chinese, text, asked, acts):
    assert chinese.best(text, asked) == acts


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("找中关村的川菜馆", [("中关村", 1, 4), ("川菜", 5, 7)]),
        ("我想吃火锅", [("火锅", 3, 5)]),
        ("中关村有火锅吗", [("中关村", 0, 3), ("火锅", 4, 6)]),
    ],
)
def test_values_are_found_inside_unspaced_text(chinese, text, spans):
    assert [(each.value, each.start, each.end) for each in chinese.parser.spans(text)] == spans
