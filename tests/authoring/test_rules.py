import operator
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from budwood.compiler.build import CompileError, check_file, compile_file


def texts(rules):
    return [rule.text for rule in rules]


def test_slot_stands_for_each_slot_that_suits_both_sides(folder):
    program = folder.compile("""
        if  user request( slot )
            then inform(slot)  # why
        advise if not known(slot) then request(slot) for slot in people, area
        advise if slot > 3 then confirm(slot)
        never inform if system request
    """)
    assert [rule.then for rule in program.rules] == [
        ("inform(area)",), ("inform(food)",), ("inform(phone)",),
    ]  # fmt: skip
    assert program.rules[0].text == "if user request(area) then inform(area)"
    assert program.rules[0].source == "if user request(slot) then inform(slot)"
    assert texts(program.advice) == [
        "advise if not known(people) then request(people)",
        "advise if not known(area) then request(area)",
        "advise if people > 3 then confirm(people)",
    ]
    assert program.guards[0].then == ("inform(area)", "inform(food)", "inform(phone)")


def test_a_condition_is_put_in_normal_form(folder):
    [rule] = folder.compile("if user ask and not (offered and not people <= 2) then a").rules
    assert rule.text == "if user ask and not offered or user ask and people <= 2 then a"


def test_a_conflict_between_two_files_shows_both_places_and_a_turn(folder):
    folder.write("one.dm", "if user bye then bye")
    folder.write("two.dm", "\n# a comment\nif user bye then reqmore")
    with pytest.raises(CompileError) as caught:
        folder.compile('include "one.dm"\ninclude "two.dm"')
    [found] = caught.value.diagnostics
    assert "in a turn where `user bye`" in found.message
    assert "two.dm:2:1" in str(caught.value)
    assert "one.dm:1:1" in str(caught.value)


def test_training_refuses_a_conflict_as_check_does(folder, budwood):
    path = folder.bot("if user bye then bye\nif user bye then reqmore")
    [found] = check_file(path)
    result = budwood("train", path, "-o", folder.path / "bot.bud")
    assert result.exit_code == 1
    assert found.message in result.output
    assert not (folder.path / "bot.bud").exists()


def test_the_example_turn_has_values_that_suit_both_rules(folder):
    [found] = folder.check("""
        if people > 3 and user ask then a
        if user ask and people < 10 and not known(area) then b
    """)
    assert "`user ask and people = 4 and not known(area)`" in found.message


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("broad", "narrow"),
    [
        ("user confirm(slot)", "user confirm(area)"),
        ("user confirm(slot)", 'user confirm(area = "north")'),
        ("user confirm(slot)", "user confirm(slot) and offered"),
        ("user confirm", "user confirm(area)"),
        ("user null", "user null 3 times"),
        ("user ask or user bye", "user ask"),
        ("user ask and known(people)", "user ask and people > 2"),
        ("people >= 2", "people > 2"),
        ("known(area)", "confirmed(area)"),
        ("known(area)", "confidence(area) > 0.7"),
        ("earlier system a", "system a"),
        ('area != "north"', 'area = "south"'),
        ("user ask and not user inform(area)", "user ask and not user inform"),
        ("people < 5 or people >= 5", "people > 1 and people < 9"),
        ("user ask", 'user ask(food = "thai")'),
        ("user inform(food)", 'user ask(food = "thai")'),
    ],
)
def test_the_narrower_rule_wins_in_either_order(folder, broad, narrow, order):
    rules = [f"if {broad} then a", f"if {narrow} then b"][::order]
    ranks = {rule.then: rule.rank for rule in folder.compile("\n".join(rules)).rules[::-1]}
    assert ranks["b",] > ranks["a",]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("user ask", "user bye"),
        ("user ask", "known(area)"),
        ('user inform(food = "thai")', 'user inform(food = "greek")'),
        ('user ask and food = "thai"', 'user ask and food = "greek"'),
        ("turn > 3 and offered", "turn < 4"),
        ("matches = 0", "matches >= 1"),
        ("user ask and people > 2", "user ask and not known(people)"),
        ("user affirm and system a", "user affirm and system b"),
        ("user affirm and system request(area)", "user affirm and system request(food)"),
        ('user ask(food = "thai")', 'user park(food = "thai")'),
        ('at < "12:00"', 'at >= "12:00"'),
        ("wifi = true", "wifi != true"),
    ],
)
def test_rules_that_cannot_meet_raise_no_alarm(folder, first, second):
    head = "intent park\nslot at is time\nslot wifi is flag\n"
    assert folder.faults(f"{head}if {first} then a\nif {second} then b") == []


@pytest.mark.parametrize(
    "text",
    [
        "if known(area) then a\nif known(food) then b",
        "if user ask then a\nif user ask then a and continue",
        "if user inform(area) then a\nif user inform and offered then b",
        "if people > 3 then a\nif people < 4 then b",
        'if user ask and area != "x" then a\nif user ask and area != "y" then b',
        "if user ask or user bye then a\nif user ask or user affirm then b",
        "if user bye then a, b\nif user ask and system a then a\nif user ask and system b then b",
    ],
)
def test_rules_that_can_meet_conflict(folder, text):
    assert [found.code for found in folder.check(text)] == ["conflict"]


def test_tasks_that_cancel_each_other_are_never_both_pending(folder):
    text = """
        action one needs people cancels two
        action two needs people
        if user ask and pending(one) then a
        if user ask and pending(two) then b
    """
    assert [found.code for found in folder.check(text)] == ["conflict"]
    assert folder.check(f"{text}    action two cancels one") == []


def test_the_groundings_of_one_rule_take_turns(folder):
    assert folder.faults("if confidence(slot) > 0 and not known(slot) then confirm(slot)") == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("if people > 3 and people < 2 then a", "never hold"),
        ("if user inform(area) and not user inform then a", "never hold"),
        (
            "if turn > 1 then a\nif turn = 2 then b\nif turn > 2 then bye",
            "never win",
        ),
        ("if user ask and people > 20 then a\nnever a if people > 12", "guard"),
    ],
)
def test_a_rule_that_can_never_win_draws_a_warning(folder, text, words):
    [found] = folder.check(text)
    assert (found.code, found.span.line) == ("never-wins", 2)
    assert words in found.message


def test_a_rule_that_a_guard_can_let_through_is_not_idle(folder):
    text = (
        "if user ask then a\nif user ask and offered then b\nif user ask and not offered then bye"
    )
    assert folder.faults(f"{text}\nnever b if turn > 9") == []


def test_a_thousand_overlapping_rules_are_ranked(folder):
    rules = "\n".join(f"if user ask and people > {n} then {'ab'[n % 2]}" for n in range(1000))
    assert [rule.rank for rule in folder.compile(rules).rules] == list(range(1000))


# The compiler's logic, held against every turn of a small world.
SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
ACTS = ("ask", "inform(area)", "inform(food)")
WORLDS = [
    {"acts": {act for act, on in zip(ACTS, heard, strict=True) if on}, "people": n, "offered": o}
    for *heard, n, o in product(*[(0, 1)] * 3, (None, "dontcare", 0, 1, 1.5, 2, 3), (False, True))
]


def compared(sign, limit):
    def holds(world):
        value = world["people"]
        if value is None or value == "dontcare":
            return value is not None and sign == "!="
        return SIGNS[sign](value, limit)

    return holds


FACTS = {
    "user ask": lambda world: "ask" in world["acts"],
    "user inform(area)": lambda world: "inform(area)" in world["acts"],
    "user inform": lambda world: bool(world["acts"] - {"ask"}),
    "offered": lambda world: world["offered"],
    "known(people)": lambda world: world["people"] is not None,
    **{f"people {sign} {n}": compared(sign, n) for sign in SIGNS for n in (1, 2)},
}
TRIGGERS = {"user ask": {"ask"}, "user inform(area)": {ACTS[1]}, "user inform": {*ACTS[1:]}}

literals = st.tuples(st.sampled_from([*FACTS, *TRIGGERS]), st.sampled_from([True, True, False]))
conditions = st.lists(st.lists(literals, min_size=1, max_size=3), min_size=1, max_size=2)


def spelled(condition):
    return " or ".join(
        " and ".join(fact if true else f"not {fact}" for fact, true in facts) for facts in condition
    )


def firings(condition):
    """Each world in which a condition holds, with each act that its rule would fire on."""
    return {
        (number, act)
        for facts in condition
        for number, world in enumerate(WORLDS)
        if all(FACTS[fact](world) == true for fact, true in facts)
        for act in {a for f, true in facts if true for a in TRIGGERS.get(f, ())} & world["acts"]
        or [None]
    }


@settings(max_examples=300)
@given(st.lists(conditions, min_size=2, max_size=3))
def test_conflicts_and_ranks_agree_with_trying_every_turn(shared_folder, rules):
    actions = ("a", "b", "bye")
    lines = [f"if {spelled(rule)} then {actions[at]}" for at, rule in enumerate(rules)]
    fires = [firings(rule) for rule in rules]
    holds = [{world for world, _ in each} for each in fires]
    rivals = [(i, j) for i, j in combinations(range(len(rules)), 2) if fires[i] & fires[j]]
    path = shared_folder.bot("\n".join(lines))
    if any(not (holds[i] < holds[j] or holds[j] < holds[i]) for i, j in rivals):
        with pytest.raises(CompileError, match="conflict"):
            compile_file(path)
    else:
        ranks = [rule.rank for rule in compile_file(path).program.rules]
        for i, j in rivals:
            assert ranks[i] > ranks[j] if holds[i] < holds[j] else ranks[j] > ranks[i]
