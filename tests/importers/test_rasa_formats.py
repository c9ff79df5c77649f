"""Rasa's other formats, its corners, and projects that are broken or hostile."""

import ast
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from small_bots import actions, preferring

from budwood.compiler.build import compile_file
from budwood.runtime import Agent
from budwood.runtime.dialogue.agent import placeholder_calls
from budwood.runtime.importers.rasa.project import import_rasa
from budwood.runtime.model.logs import read_conversations
from budwood.runtime.model.utterances import read_utterances

GREETER = "intents: [greet]\nresponses: {utter_hi: [text: Hi]}\n"
ALIAS_BOMB = (
    f"a: &a {{intent: greet, entities: [{'x, ' * 99}]}}\nb: &b {{or: [{'*a, ' * 99}]}}\n"
    f"c: &c {{steps: [{'*b, ' * 99}]}}\nstories: [{'*c, ' * 99}]"
)
TOWN = "{{type: text, mappings: [{{type: from_entity, entity: town{}}}]}}".format
IN_TRIP = ", conditions: [active_loop: trip]"
TRAVEL = """
nlu:
- {intent: go, examples: '- to [Hull](town)'}
- {intent: rain, examples: '- is [York](town) wet'}
rules:
- {rule: go, steps: [intent: go, action: trip, active_loop: trip]}
- {rule: rain, steps: [intent: rain, action: utter_rain]}
"""


def project(folder, domain, data=""):
    (folder / "rasa" / "data").mkdir(parents=True)
    for name, content in (("domain.yml", domain), ("data/data.yml", data)):
        if isinstance(content, dict):
            YAML(typ="safe").dump(content, folder / "rasa" / name)
        else:
            (folder / "rasa" / name).write_text(content, encoding="utf-8", newline="")
    return folder / "rasa"


def imported(folder, domain, data=""):
    report = import_rasa(project(folder, domain, data), folder / "bot")
    return compile_file(folder / "bot" / "bot.dm"), [note.message for note in report.notes]


def chat_with(bot):
    return Agent(preferring(bot), calls=placeholder_calls(bot.program)).start()


@pytest.mark.parametrize(
    "form",
    [
        "{required_slots: {day: [{type: from_entity, entity: date}], why: [type: from_text]}}",
        "{day: [{type: from_entity, entity: date}], why: [type: from_text]}",
    ],
)
def test_format_2_keeps_mappings_in_its_forms_and_fills_slots_by_name(tmp_path, form):
    bot, _ = imported(
        tmp_path,
        f"intents: [book]\nentities: [date, town]\n"
        f"slots: {{town: {{type: text}}}}\nforms: {{f: {form}}}",
        "nlu: [{intent: book, examples: '- on [Monday](date) in [Hull](town)'}]",
    )
    assert bot.program.actions["f"].needs == ("day", "why")
    kinds = {slot.name: slot.type for slot in bot.program.slots.values()}
    assert kinds == {"town": "text", "day": "text", "why": "verbatim"}


def test_what_rasa_leaves_to_duckling_is_marked_in_the_examples(tmp_path):
    slot = "{{type: any, mappings: [{{type: from_entity, entity: {}}}]}}".format
    bot, _ = imported(
        tmp_path,
        f"intents: [book]\nslots: {{seats: {slot('number')}, mail: {slot('email')}}}",
        "nlu: [{intent: book, examples: '- seven of us at 7:30, tell al2@b.org'}]",
    )
    (utterance,) = read_utterances(bot.utterances[0])
    marked = [(act.slot, utterance.text[act.start : act.end]) for act in utterance.acts[1:]]
    assert marked == [("mail", "al2@b.org"), ("seats", "seven")]
    assert bot.program.slots["seats"].type == "number"


def travel(folder, slots, needed="goal"):
    """A project with a form, and the slots that its two examples fill."""
    bot, notes = imported(
        folder,
        f"intents: [go, rain]\nslots: {{{slots}}}\nforms: {{trip: {{required_slots: [{needed}]}}}}"
        "\nresponses: {utter_rain: [text: 'Wet in {place}']}",
        TRAVEL,
    )
    examples = read_utterances(bot.utterances[0])
    return bot, notes, [[act.slot for act in each.acts[1:]] for each in examples]


def test_slots_that_one_entity_fills_alike_are_one_slot(tmp_path):
    bot, _, filled = travel(tmp_path, f"place: {TOWN('')}, goal: {TOWN('')}")
    assert filled == [["goal"], ["goal"]]
    assert chat_with(bot).hear('rain(goal = "York")').text == "Wet in York"


def test_a_slot_of_a_form_takes_the_entity_from_the_intent_that_starts_it(tmp_path):
    _, notes, filled = travel(tmp_path, f"place: {TOWN('')}, goal: {TOWN(IN_TRIP)}")
    assert (filled, notes) == ([["goal"], ["place"]], [])


def test_a_trigger_without_an_intent_is_whatever_starts_the_form(tmp_path):
    trigger = f"{{mappings: [{{type: from_trigger_intent, value: away{IN_TRIP}}}]}}"
    _, _, filled = travel(tmp_path, f"place: {trigger}, goal: {TOWN('')}")
    assert filled == [["goal", "place"], ["goal"]]


def test_slots_that_fill_otherwise_than_in_rasa_are_reported(tmp_path):
    day = "{mappings: [{type: from_entity, entity: time}]}"
    _, notes, _ = travel(tmp_path, f"place: {day}, goal: {TOWN(IN_TRIP)}")
    assert notes == [
        "`rain` fills `goal` outside its form too",
        "no example gives `place` a value, so no words fill it",
    ]


@pytest.mark.parametrize(("uses", "heeded"), [("", False), (": {use_entities: [town]}", True)])
def test_an_entity_without_influence_is_no_part_of_a_rule(tmp_path, uses, heeded):
    imported(
        tmp_path,
        f"intents: [greet{uses}]\nentities: [town: {{influence_conversation: false}}]",
        "rules: [{rule: r, steps: [{intent: greet, entities: [town]}, action: utter_default]}]",
    )
    assert ("if user greet(town)" in (tmp_path / "bot" / "bot.dm").read_text()) == heeded


def test_a_checkpoint_in_the_middle_of_a_story_leads_in_and_out(tmp_path):
    _, notes = imported(
        tmp_path,
        GREETER.replace("greet", "a, b, d, e"),
        """stories:
- {story: whole, steps: [intent: a, action: utter_hi, checkpoint: c, intent: b, action: utter_hi]}
- {story: out, steps: [checkpoint: c, intent: d, action: utter_hi]}
- {story: into, steps: [intent: e, action: utter_hi, checkpoint: c]}
""",
    )
    talks = read_conversations(tmp_path / "bot" / "logs.jsonl").conversations
    told = (talk for talk in talks if talk[0].conversation.startswith(("whole", "into")))
    paths = {"".join(turn.user[0].acts[0].intent for turn in talk) for talk in told}
    assert (paths, notes) == ({"ab", "ad", "eb", "ed"}, [])


def test_a_button_that_is_a_link_keeps_its_address(tmp_path):
    link = "{title: Map, type: web_url, url: 'https://example.org'}"
    bot, _ = imported(tmp_path, GREETER.replace("text: Hi", f"{{text: Hi, buttons: [{link}]}}"))
    action = bot.program.actions["utter_hi"]
    assert (action.replies, action.choices) == ((("Hi\nMap: https://example.org",),), ())


def test_yes_and_no_stand_for_the_values_that_rasa_gives_them(tmp_path):
    answer = "{{type: from_intent, intent: {}, value: {}}}".format
    variant = "{{text: {0}, condition: [{{name: seat, value: {0}}}]}}".format
    bot, notes = imported(
        tmp_path,
        f"""intents: [go, affirm, deny]
slots: {{seat: {{mappings: [{answer("affirm", "inside")}, {answer("deny", "outside")}]}}}}
forms: {{f: {{required_slots: [seat]}}}}
responses: {{utter_seat: [{variant("inside")}, {variant("outside")}, {variant("roof")}]}}""",
        "stories: [{story: s, steps: [intent: go, action: f, action: utter_seat]}]",
    )
    for word, seat in (("affirm", "inside"), ("negate", "outside")):
        chat = chat_with(bot)
        chat.hear("go")
        assert chat.hear(word).text == seat
    assert '`seat` is never "roof" here, so this variant is left out' in notes


@pytest.mark.parametrize(
    ("kind", "template"),
    [
        ("stories", "{story: s, steps: [intent: go, action: f, active_loop: f, ASKED, WHY]}"),
        ("rules", "{rule: r, condition: [active_loop: f, ASKED], steps: [WHY]}"),
    ],
)
def test_a_side_question_is_answered_by_the_slot_that_was_requested(tmp_path, kind, template):
    template = template.replace("ASKED", "slot_was_set: [requested_slot: SLOT]")
    template = template.replace("WHY", "intent: why, action: utter_SLOT, action: f")
    start = "{rule: go, steps: [intent: go, action: f]}"
    bot, _ = imported(
        tmp_path,
        "intents: [go, why, inform]\nforms: {f: {required_slots: [age, town]}}\n"
        "slots: {requested_slot: {type: categorical, values: [age, town]}}\n"
        "responses: {utter_age: [text: Dose], utter_town: [text: Post]}",
        f"{kind}: [{start}, {template.replace('SLOT', 'age')}, {template.replace('SLOT', 'town')}]",
    )
    chat = chat_with(bot)
    said = [actions(chat.hear(acts)) for acts in ("go", "why", 'inform(age = "9")', "why")]
    assert said[1::2] == [["utter_age", "request(age)"], ["utter_town", "request(town)"]]


def test_a_call_after_yes_is_tied_to_its_question(tmp_path):
    bot, _ = imported(
        tmp_path,
        "intents: [pay, affirm]\nresponses: {utter_sure: [text: 'Sure?']}\nactions: [action_pay]",
        """
rules: [{rule: r, steps: [intent: pay, action: utter_sure]}]
stories: [{story: s, steps: [intent: pay, action: utter_sure, intent: affirm, action: action_pay]}]
""",
    )
    chat = chat_with(bot)
    said = [actions(chat.hear(intent)) for intent in ("affirm", "pay", "affirm", "affirm")]
    assert [turn == ["action_pay"] for turn in said] == [False, False, True, False]


def test_a_rule_on_a_slot_that_only_code_sets_follows_its_initial_value(tmp_path):
    rule = "{{rule: r, condition: [slot_was_set: [known: {}]], steps: [intent: greet, action: {}]}}"
    bot, notes = imported(
        tmp_path,
        GREETER + "slots: {known: {type: bool, initial_value: false, mappings: [type: custom]}}",
        f"rules: [{rule.format('true', 'action_secret')}, {rule.format('false', 'utter_hi')}]",
    )
    assert actions(chat_with(bot).hear("greet")) == ["utter_hi"]
    assert sum("rules cannot see `known`" in note for note in notes) == 2


def test_a_rule_for_inform_ignores_the_values_of_other_intents(tmp_path):
    bot, _ = imported(
        tmp_path,
        "intents: [inform, go]\nresponses: {utter_a: [text: A], utter_b: [text: B]}",
        """
nlu: [{intent: go, examples: '- to [Hull](town)'}]
rules:
- {rule: a, steps: [intent: inform, action: utter_a]}
- {rule: b, steps: [intent: go, action: utter_b]}
""",
    )
    chat = chat_with(bot)
    assert [chat.hear(f'{i}(town = "Hull")').text for i in ("go", "inform")] == ["B", "A"]


def test_a_story_that_starts_with_an_action_is_also_led_up_to(tmp_path):
    imported(
        tmp_path,
        GREETER,
        """
rules: [{rule: r, steps: [intent: greet, action: utter_hi]}]
stories: [{story: s, steps: [action: utter_hi, intent: affirm, action: utter_default]}]
""",
    )
    talks = read_conversations(tmp_path / "bot" / "logs.jsonl").conversations
    (led,) = (talk for talk in talks if talk[0].conversation == "s #2")
    assert [turn.user[0].acts[0].intent for turn in led] == ["greet", "affirm"]


def test_stories_that_branch_without_end_are_sampled(tmp_path):
    forks = ", ".join(["or: [intent: a, intent: b], action: utter_hi"] * 30)
    _, notes = imported(
        tmp_path,
        GREETER.replace("greet", "a, b"),
        f"""stories:
- {{story: first, steps: [{forks}, checkpoint: again]}}
- {{story: round, steps: [checkpoint: again, intent: a, action: utter_hi, checkpoint: again]}}
- {{story: lost, steps: [checkpoint: nowhere, intent: b, action: utter_hi]}}
""",
    )
    talks = read_conversations(tmp_path / "bot" / "logs.jsonl").conversations
    assert [len(t) for t in talks if t[0].conversation.startswith("first")] == [32] * 200
    assert [note.split(" so")[0] for note in notes] == [
        "this story branches",
        "no story leads to this one's checkpoint,",
    ]


def test_yaml_words_that_look_like_other_types_stay_as_written(tmp_path):
    bot, _ = imported(
        tmp_path,
        "\ufeffintents: [yes, 404]\r\nresponses:\r\n  utter_a: &a [text: 1.10]\r\n"
        "  utter_b: *a\r\n  utter_c: [{<<: [{id: c}, {text: hi}]}]",
    )
    assert list(bot.program.intents) == ["n404", "yes"]
    assert bot.program.actions["utter_b"].replies == (("1.10",),)
    assert bot.program.actions["utter_c"].replies == (("hi",),)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("stories:\n- story: a\n  steps: [\n", "data.yml:4: malformed YAML"),
        ("stories:\n- story: a\n\tsteps: []", "data.yml:3: malformed YAML"),
        ("nlu: []\nnlu: []", "data.yml:2: `nlu` is given twice"),
        ("\nstories:\n  story: a", "data.yml:2: expected a list"),
        ("rules:\n- rule: a\n  steps:\n  - intent: [a]", "data.yml:4: expected some text"),
        ("nlu:\n- intent: a\n  examples: |\n    - a\n    - [b]{c}", "data.yml:5: the annotation"),
        ("nlu: " + "[" * 600, "malformed YAML"),
        ("nlu:\n- \x01", "data.yml:2: malformed YAML"),
        ('nlu: "\\UFFFFFFFF"', "malformed YAML"),
        ("%YAML 1.3\n---\nnlu: []", "malformed YAML"),
        ("stories: &all [{steps: *all}]", "aliases spell out to more than the limit"),
        (ALIAS_BOMB, "aliases spell out to more than the limit"),
    ],
    ids=range(12),
)
def test_a_fault_is_named_with_its_line_and_nothing_is_written(budwood, tmp_path, data, message):
    result = budwood("import", "rasa", project(tmp_path, GREETER, data), "-o", tmp_path / "bot")
    assert (result.exit_code, (tmp_path / "bot").exists()) == (1, False)
    assert message in result.output


def test_nothing_is_overwritten_unless_it_is_asked_for(budwood, tmp_path):
    words = ("import", "rasa", project(tmp_path, GREETER), "-o", tmp_path)
    (tmp_path / "replies.dm").write_text("mine")
    assert "replies.dm: exists already" in budwood(*words).output
    assert [path.read_text() for path in tmp_path.glob("*.dm")] == ["mine"]
    assert budwood(*words, "--force").exit_code == 0
    assert "utter_hi" in (tmp_path / "replies.dm").read_text()


awkward = st.sampled_from(
    [
        "if",
        "slot",
        "null",
        "import",
        "hello",
        "offer",
        "true",
        "reply",
        "known",
        "x():\n import os",
        "a-b",
        "a_b",
        "a/b",
    ]
) | st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1).filter(str.strip)


@settings(max_examples=40)
@given(st.lists(awkward, min_size=3, max_size=3, unique=True), awkward)
def test_no_name_or_text_becomes_code(tmp_path_factory, names, text):
    folder, (intent, slot, action) = tmp_path_factory.mktemp("names"), names
    user = {"intent": intent, "entities": [{slot: text}]}
    story = {"story": text, "steps": [user, {"action": f"{action}"}, {"action": "utter_a"}]}
    words = text.replace("{", "{{").replace("}", "}}")
    bot, _ = imported(
        folder,
        {"intents": [intent], "responses": {"utter_a": [{"text": words}]}},
        {"stories": [story], "nlu": [{"intent": intent, "examples": [{"text": f"say {text}"}]}]},
    )
    assert bot.program.actions["utter_a"].replies == ((text.strip(),),)
    module = ast.parse((folder / "bot" / "calls.py").read_text(encoding="utf-8"))
    _, _, function = module.body
    assert bot.program.actions[function.name].calls == function.name
    assert ast.literal_eval(function.body[0].value).keys() == {"reply"}


def random_project(rng):
    intents = ["inform", "affirm", "deny", "a", "b", "request", "nlu_fallback", "restart", "q/x"]
    replies = [f"utter_{letter}" for letter in "abcq"]
    values = {"colour": ["red", "blue", "odd"], "sure": [True, False], "name": ["Al"]}

    def setting():
        slot = rng.choice(list(values))
        return {slot: rng.choice([*values[slot], None])}

    def state():
        return rng.choice([setting(), setting(), {"requested_slot": rng.choice(list(values))}])

    def act():
        action = rng.choice([*replies, "action_x", "action_y", "f", "g", "action_deactivate_loop"])
        yield {"action": action}
        if action in "fg":
            yield {"active_loop": rng.choice([action, None])}
        if rng.random() < 0.15:
            yield {"slot_was_set": [state()]}

    def turns(count):
        for _ in range(count):
            yield {"intent": rng.choice(intents), "entities": [setting()] * rng.randint(0, 1)}
            yield from (step for _ in range(rng.randint(0, 2)) for step in act())

    def rule():
        conditions = [{"active_loop": rng.choice(["f", "g", None])}, {"slot_was_set": [state()]}]
        return {
            "rule": "r",
            "condition": rng.sample(conditions, rng.randint(0, 2)),
            "conversation_start": rng.random() < 0.1,
            "wait_for_user_input": rng.random() < 0.8,
            "steps": [*(act() if rng.random() < 0.3 else ()), *turns(rng.choice([0, 1, 1, 1]))],
        }

    kinds = {"colour": "categorical", "sure": "bool", "name": "text"}
    domain = {
        "intents": intents,
        "entities": list(values),
        "slots": {name: {"type": kind, "values": values[name][:2]} for name, kind in kinds.items()}
        | {"requested_slot": {"type": "categorical", "values": list(values)}},
        "forms": {"f": {"required_slots": ["sure", "name"]}, "g": {"required_slots": ["colour"]}},
        "responses": {name: [{"text": rng.choice(["Hi", "{name}", "{x}"])}] for name in replies},
    }
    stories = [{"story": "s", "steps": list(turns(rng.randint(1, 5)))} for _ in range(15)]
    return domain, {"stories": stories, "rules": [rule() for _ in range(10)]}


@pytest.mark.parametrize("seed", range(15))
def test_any_tangle_of_stories_and_rules_gives_rules_without_conflicts(tmp_path, seed):
    bot, _ = imported(tmp_path, *random_project(random.Random(seed)))
    assert len(bot.program.rules) > 10


def test_a_yes_that_rasa_stores_as_false_leads_where_it_did(tmp_path):
    answer = "{{type: from_intent, intent: {}, value: {}}}".format
    variant = "{{text: {}, condition: [{{name: declined, value: {}}}]}}".format
    mappings = f"{answer('affirm', 'false')}, {answer('deny', 'true')}"
    bot, _ = imported(
        tmp_path,
        f"""intents: [go, affirm, deny]
slots: {{declined: {{type: bool, mappings: [{mappings}]}}}}
forms: {{f: {{required_slots: [declined]}}}}
responses: {{utter_end: [{variant("Pity", "true")}, {variant("Welcome", "false")}]}}""",
        "stories: [{story: s, steps: [intent: go, action: f, action: utter_end]}]",
    )
    for word, text in (("affirm", "Welcome"), ("negate", "Pity")):
        chat = chat_with(bot)
        chat.hear("go")
        assert chat.hear(word).text == text


def test_an_intent_that_only_a_story_names_is_noted(tmp_path):
    story = "stories: [{story: s, steps: [intent: gret, action: utter_hi]}]"
    _, notes = imported(tmp_path, GREETER, story)
    assert "`gret` is not in the domain and has no examples; did you mean `greet`?" in notes
