"""A value in a rule means what the same words mean when a user says them."""

import pytest
from small_bots import actions, agent_of

from budwood.runtime import Act, Hypothesis

ROWS = """\
name,food,tags
Lotus,chinese,"[""Asian"", ""late""]"
Bamboo,Asian,quiet
"""
BOT = """\
entities places from "rows.csv" key name
slot food informable
slot tags informable
slot wish
slot note is verbatim
slot seat one of "window", "middle"
synonym "chinese": "asian", "cantonese"
synonym "cantonese": "dim sum"
synonym "centre": "middle"
synonym "sofa": "couch"
synonym "couch": "sofa"
intent inform
action seen: "Seen."
"""


@pytest.mark.parametrize(
    ("slot", "written", "stored"),
    [
        ("food", "asian", "Asian"),
        ("tags", "asian", "Asian"),
        ("wish", "asian", "chinese"),
        ("note", "asian", "asian"),
        ("seat", "Middle", "middle"),
        ("food", "dim sum", "chinese"),
        ("wish", "sofa", "couch"),
        ("wish", "couch", "couch"),
    ],
)
def test_a_rule_fires_on_the_words_that_it_names(tmp_path, slot, written, stored):
    rule = f'if user inform({slot} = "{written}") and {slot} = "{written}" then seen'
    agent = agent_of(tmp_path, BOT + rule, rows=ROWS)
    for said in (written, stored):
        chat = agent.start()
        assert actions(chat.hear([Hypothesis([Act("inform", slot, said)])])) == ["seen"]
        assert chat.slots[slot] == stored


def test_defaults_and_headings_keep_a_word_that_the_table_has(folder):
    program = folder.compile("""
        synonym "chinese": "thai"
        slot food default "thai"
        intent inform(food = "thai"): "something spicy"
    """)
    assert program.slots["food"].default == program.intents["inform"].phrases[0].value == "thai"
