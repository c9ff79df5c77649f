import json

import pytest

from budwood.compiler.build import check_file

FINE = ["somewhere cheap in the centre", "what's the phone number", "thanks, bye"]
POOL = ["does it have a swimming pool", "is there a swimming pool", "one with a swimming pool"]
REFUNDS = [
    "how do I get a refund",
    "I want a refund (now) {please}",
    "refunds?",
    "can I be refunded",
]


@pytest.fixture
def review(starter, budwood, tmp_path):
    def review(lines, *options):
        logs = tmp_path / "logs.jsonl"
        logs.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return budwood("review", starter / "bot.bud", "--logs", logs, *options)

    return review


def alone(texts):
    return [{"conversation": number, "text": text} for number, text in enumerate(texts)]


def groups(result):
    return {group["label"]: group for group in json.loads(result.stdout)["groups"]}


def test_what_the_bot_lacks_is_grouped_and_ranked(review):
    found = groups(review(alone([*FINE * 20, *POOL * 5, *REFUNDS, "um", ""]), "--json"))
    assert [(label, group["turns"]) for label, group in found.items()] == [
        ("swimming pool", 15),
        ("refund", 4),
    ]
    assert "slot swimming_pool informable requestable is flag" in found["swimming pool"]["stub"]
    assert found["refund"]["stub"].startswith('intent refund:\n    "how do I get a refund"')


def test_the_stubs_compile_whatever_was_said(review, starter, tmp_path):
    odd = ['my "turn"\n[slot', "offer\x1b[2J refund \\", "user", "system matches", "停车 (ok"]
    lines = alone([*REFUNDS, *odd])
    lines += [{"conversation": "c", "user": [{"acts": [{"intent": "if x\nnever offer"}]}]}]
    stubs = [group["stub"] for group in groups(review(lines, "--json", "--groups", 30)).values()]
    assert len(stubs) > 2
    bot = tmp_path / "v2.dm"
    bot.write_text("\n".join([f"include {json.dumps(str(starter / 'bot.dm'))}", *stubs]), "utf-8")
    assert check_file(bot) == []
    assert "\x1b" not in review(lines).stdout


def test_one_stubborn_user_is_not_a_trend(review):
    stubborn = [{"conversation": "c", "text": f"{'so ' * n}where is the sauna"} for n in range(30)]
    assert list(groups(review([*stubborn, *alone(REFUNDS)], "--json"))) == ["refund", "sauna"]


def test_logged_acts_that_the_bot_lacks_are_groups(review):
    acts = [{"intent": "request", "slot": "postcode"}]
    (group,) = groups(review([{"conversation": 1, "user": [{"acts": acts}]}], "--json")).values()
    assert (group["kind"], group["examples"]) == ("slot", {"request(postcode)": 1})
    assert "slot postcode requestable" in group["stub"]


def test_what_an_older_model_missed_and_this_one_gets_is_no_trouble(review):
    line = {"conversation": 1, "text": "is it in the centre", "user": [{"acts": []}]}
    assert groups(review([line], "--json")) == {}


def test_repeats_and_hang_ups_count(review):
    asking = [{"action": "request", "slot": "area"}]
    lines = [{"conversation": 1, "system": asking}]
    lines += [{"conversation": 1, "text": "something cheap", "system": asking}] * 2
    (group,) = groups(review(lines, "--json")).values()
    assert group["signs"] == {"repeated": 1, "hang-up": 1}
    assert groups(review([lines[0], lines[1] | {"success": True}], "--json")) == {}


def test_an_undeclared_standard_act_is_found_from_words_alone(starter, tmp_path, budwood):
    (tmp_path / "v0.dm").write_text(
        f"include {json.dumps(str(starter / 'bot.dm'))}\ndrop intent confirm\n"
    )
    model, logs = tmp_path / "v0.bud", tmp_path / "logs.jsonl"
    assert budwood("extend", starter / "bot.bud", tmp_path / "v0.dm", "-o", model).exit_code == 0
    logs.write_text("\n".join(map(json.dumps, alone(["is it in the centre?", "is it cheap"]))))
    (group,) = groups(budwood("review", model, "--logs", logs, "--json")).values()
    assert group["stub"] == "intent confirm\nif user confirm(slot) then inform(slot)"


def test_a_log_in_which_no_user_speaks_is_refused(review):
    assert review([{"conversation": 1, "reply": "Hello"}]).exit_code == 1
