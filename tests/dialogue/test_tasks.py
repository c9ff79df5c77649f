import asyncio
import threading

import numpy as np
import pytest
from small_bots import GUIDE, actions, agent_of, heard

from budwood.runtime import Act, BudwoodError, Hypothesis, Refused

BOOKING = (
    GUIDE
    + """
slot people is number
slot time is time
slot seating one of "inside", "outside" default "inside"
slot outdoors is flag
intent book_table, taxi, parking
action book needs name, people, time accepts seating confirms calls reserve returns reference:
    "Booked {name} for {people} at {time}: {reference}."
action cab needs outdoors calls reserve: "On its way."
action park: "Parking is free."
if user book_table then book
if user taxi then cab
if user parking then park
never book if people > 12
"""
)


class Application:
    def __init__(self, *outcomes):
        self.calls, self.outcomes = [], list(outcomes)

    def __call__(self, call):
        self.calls.append(call)
        if self.outcomes:
            raise self.outcomes.pop(0)
        return {"reference": "K42"}


@pytest.fixture
def reading_back(tmp_path):
    def start(function, **options):
        agent = agent_of(tmp_path, BOOKING, calls={"reserve": function}, **options)
        chat = agent.start(context={"customer": 17})
        chat.hear('inform(food="thai")')
        assert actions(chat.hear('book_table, inform(people=4, time="19:30")')) == ["confirm(book)"]
        return chat

    return start


def test_a_booking_collects_reads_back_calls_once_and_clears_up(tmp_path):
    app = Application()
    chat = agent_of(tmp_path, BOOKING, calls={"reserve": app}).start(context={"customer": 17})
    assert actions(chat.hear("book_table")) == ["request(name)"]
    assert actions(chat.hear('inform(food="thai")')) == ["offer", "request(people)"]
    assert actions(chat.hear('inform(time="7:30 pm")')) == ["request(people)"]
    assert actions(chat.hear("request(phone)")) == ["inform(phone)", "request(people)"]
    assert actions(chat.hear("parking")) == ["park", "request(people)"]
    assert chat.hear("inform(people=4)").choices == ["yes", "no"]
    assert not app.calls
    assert chat.hear("affirm").text == "Booked Lotus for 4 at 19:30: K42."
    [call] = app.calls
    assert call.slots == {"name": "Lotus", "people": 4, "time": "19:30", "seating": "inside"}
    assert call.context == {"customer": 17}
    assert chat.slots == {"food": "thai"}
    chat.hear("null")
    chat.hear("affirm")
    assert len(app.calls) == 1


@pytest.mark.parametrize(
    "answer",
    [
        heard((0.79, "affirm")),
        "affirm, inform(people=5)",
        'affirm, inform(seating="roof")',
        "affirm, negate",
        "negate",
        "null",
    ],
)
def test_only_a_sure_yes_that_changes_nothing_books(reading_back, answer):
    reading_back(app := Application()).hear(answer)
    assert not app.calls


def test_a_correction_is_read_back_again(reading_back):
    chat = reading_back(app := Application())
    assert actions(chat.hear("negate")) == ["amend(book)"]
    assert actions(chat.hear("affirm")) == ["confirm(book)"]
    assert "people: 6" in chat.hear("inform(people=6)").text
    chat.hear([Hypothesis([Act("affirm"), Act("inform", "people", 6)], 0.8)])
    assert [call.slots["people"] for call in app.calls] == [6]


@pytest.mark.parametrize(
    ("acts", "answer"),
    [("cancel", "cancelled(book)"), ("inform(people=13)", "dropped(book)"), ("bye", "bye")],
)
def test_a_dropped_booking_is_forgotten(reading_back, acts, answer):
    chat = reading_back(app := Application())
    assert actions(chat.hear(acts)) == [answer]
    chat.hear("affirm")
    assert (app.calls, chat.slots) == ([], {"food": "thai"})


def test_another_task_suspends_this_one(reading_back):
    chat = reading_back(app := Application())
    assert actions(chat.hear("taxi")) == ["request(outdoors)"]
    assert actions(chat.hear("affirm")) == ["cab", "confirm(book)"]
    assert [(call.action, call.slots) for call in app.calls] == [("cab", {"outdoors": True})]
    assert actions(chat.hear("affirm")) == ["book"]
    assert app.calls[0].key != app.calls[1].key


def test_a_refusal_is_explained_and_the_slot_asked_again(reading_back):
    chat = reading_back(app := Application(Refused("Full at {time}.", slot="time")))
    reply = chat.hear("affirm")
    assert actions(reply) == ["refused(book)", "request(time)"]
    assert reply.text.startswith("Full at {time}.")
    chat.hear('inform(time="20:00")')
    assert actions(chat.hear("affirm")) == ["book"]
    assert app.calls[0].key != app.calls[1].key


@pytest.mark.parametrize(
    ("error", "answer"), [(OSError("secret"), "failed(book)"), (TimeoutError(), "timeout(book)")]
)
def test_a_failed_call_keeps_the_values_and_its_key(reading_back, error, answer):
    chat = reading_back(app := Application(error))
    reply = chat.hear("affirm")
    assert actions(reply) == [answer]
    assert "secret" not in reply.text + reply.explanation
    assert (chat.slots["people"], chat.state.failed) == (4, {"book"})
    chat = chat.agent.resume(chat.dump())
    assert actions(chat.hear("book_table")) == ["confirm(book)"]
    assert actions(chat.hear("affirm")) == ["book"]
    assert app.calls[0].key == app.calls[1].key


def test_a_slow_call_times_out(reading_back):
    release = threading.Event()
    chat = reading_back(lambda call: release.wait(5), timeout=0.01)
    assert actions(chat.hear("affirm")) == ["timeout(book)"]
    release.set()


@pytest.mark.parametrize(("after", "answer"), [("affirm", ["book"]), ("parking", ["book", "park"])])
def test_a_call_cut_short_by_a_crash_is_finished_under_its_key(reading_back, after, answer):
    chat, stored = reading_back(app := Application(KeyboardInterrupt())), []
    chat.before_call = lambda chat: stored.append(chat.dump())
    with pytest.raises(KeyboardInterrupt):
        chat.hear("affirm")
    assert actions(chat.agent.resume(stored[0]).hear(after)) == answer
    assert [call.key for call in app.calls] == [app.calls[0].key] * 2


def test_conversations_have_different_keys(reading_back):
    app = Application()
    for _ in range(2):
        reading_back(app).hear("affirm")
    assert len({call.key for call in app.calls}) == 2


def test_async_calls_run_on_the_callers_loop_or_without_one(reading_back):
    loops = []

    async def reserve(call):
        loops.append(asyncio.get_running_loop())
        return {"reference": "A1"}

    async def talk():
        assert "A1" in (await reading_back(reserve).ahear("affirm")).text
        assert loops == [asyncio.get_running_loop()]
        assert "A1" in reading_back(reserve).hear("affirm").text

    asyncio.run(talk())
    assert "A1" in reading_back(reserve).hear("affirm").text


def test_the_network_never_starts_a_call(tmp_path):
    agent = agent_of(tmp_path, BOOKING, prefer=["book", "cab"])
    assert actions(agent.start().hear("hello")) == ["reqmore"]


def test_calls_must_be_complete_and_are_never_faked(tmp_path):
    with pytest.raises(BudwoodError, match="reserve"):
        agent_of(tmp_path, BOOKING, calls={})
    chat = agent_of(tmp_path, BOOKING).start()
    assert actions(chat.hear("taxi, inform(outdoors=true)")) == ["failed(cab)"]


def test_what_follows_a_call_can_report_its_result_unless_it_fails(tmp_path):
    text = """
domain bank
intent balance
action fetch calls fetch returns amount: "Checking."
action tell: "You have {amount}."
if user balance then fetch, tell
"""
    results = iter([{"amount": 0}])
    chat = agent_of(tmp_path, text, calls={"fetch": lambda call: next(results)}).start()
    assert chat.hear("balance").text == "Checking. You have 0."
    assert actions(chat.hear("balance")) == ["failed(fetch)"]


def test_a_slot_can_be_named_for_changing(reading_back):
    chat = reading_back(Application())
    chat.hear("negate")
    assert actions(chat.hear("request(time)")) == ["request(time)"]
    assert chat.hear("null").text == "Sorry, I didn't catch that. What time would you like?"
    assert "20:00" in chat.hear('inform(time="20:00")').text


def test_a_date_is_read_back_with_its_weekday(tmp_path):
    text = BOOKING + "slot day is date\naction cab needs day confirms"
    chat = agent_of(tmp_path, text).start()
    assert "Friday 2027-01-08" in chat.hear('taxi, inform(outdoors=true, day="2027-01-08")').text


def test_a_call_deep_inside_sequences_is_made_and_never_chosen(tmp_path):
    text = """
domain desk
intent go, inform, hello
slot title
action send calls send: "Sent."
action thank: "Thanks."
action wrap_up does send, thank
action form needs title does wrap_up
action begin does thank, form
if user go then form
"""
    app = Application()
    chat = agent_of(tmp_path, text, prefer=["begin", "form"], calls={"send": app}).start()
    assert actions(chat.hear('hello, inform(title="x")')) == ["reqmore"]
    assert (actions(chat.hear("go")), len(app.calls)) == (["send", "thank"], 1)


QUICK = (
    GUIDE
    + """
slot people is number
slot who
slot seat one of "in", "out" default "in"
intent book_table
action book needs name, people accepts seat, who calls reserve returns reference: "Booked."
if user book_table then book
if user request(slot) then inform(slot)
"""
)


def quick(folder, app, extra=""):
    chat = agent_of(folder, QUICK + extra, calls={"reserve": app}).start()
    assert "Lotus" in chat.hear('inform(food="thai")').text
    return chat


@pytest.mark.parametrize(
    ("wish", "booked"),
    [
        ('inform(food="italian")', ["Roma"]),
        ("reqalts", ["Orchid"]),
        ('inform(food="greek")', []),
        ('inform(name="Nowhere")', []),
    ],
)
def test_only_what_the_user_now_wants_is_booked(tmp_path, wish, booked):
    reply = quick(tmp_path, app := Application()).hear(f"book_table, inform(people=2), {wish}")
    assert [call.slots["name"] for call in app.calls] == booked
    assert actions(reply) == (["offer", "book"] if booked else ["nomatch", "request(name)"])


def test_a_question_that_comes_with_a_new_wish_is_not_about_the_old_offer(tmp_path):
    assert (
        "0111"
        not in quick(tmp_path, Application()).hear('inform(food="italian"), request(phone)').text
    )


def test_keys_differ_between_requests_and_agree_within_one(tmp_path):
    chat = quick(tmp_path, app := Application(TimeoutError()))
    older = chat.dump()
    chat.hear('book_table, inform(people=2, who="Smith")')
    chat.hear('book_table, inform(who="smith")')
    chat.agent.resume(older).hear("book_table, inform(people=6)")
    assert app.calls[0].key == app.calls[1].key != app.calls[2].key


def test_a_refused_default_is_not_used_again(tmp_path):
    chat = quick(tmp_path, app := Application(Refused("Full inside.", slot="seat")))
    chat.hear("book_table, inform(people=2)")
    assert actions(chat.hear("null")) == ["request(seat)"]
    chat.hear('inform(seat="out")')
    assert [call.slots["seat"] for call in app.calls] == ["in", "out"]


@pytest.mark.parametrize(
    "answer",
    [
        [Hypothesis([Act("affirm"), Act("inform", "people", 5)], 0.45), *heard((0.4, "affirm"))],
        'affirm, confirm(area="south")',
    ],
)
def test_a_yes_with_a_reservation_does_not_book(reading_back, answer):
    reading_back(app := Application()).hear(answer)
    assert not app.calls


def test_the_rest_of_a_turn_survives_a_crash(tmp_path):
    text = """
domain shop
intent go
action pay calls send: "Paid."
action ship calls send: "Shipped."
action done ends: "Bye."
if user go then done, pay, ship
"""
    app, stored = Application(KeyboardInterrupt()), []
    agent = agent_of(tmp_path, text, calls={"send": app})
    with pytest.raises(KeyboardInterrupt):
        agent.start(before_call=lambda chat: stored.append(chat.dump())).hear("go")
    reply = agent.resume(stored[0]).hear("go")
    assert (actions(reply), reply.ended) == (["pay", "ship", "done"], True)


def test_a_task_that_may_ask_nothing_says_so(tmp_path):
    chat = quick(tmp_path, Application(), "never request(people) if turn > 0")
    assert actions(chat.hear("book_table")) == ["dropped(book)"]


def test_one_users_mistake_does_not_spoil_anothers_value(tmp_path):
    chat = quick(tmp_path, Application())
    chat.agent.start().hear("inform(people=true)")
    chat.hear("inform(people=1)")
    assert chat.slots["people"] == 1


def test_a_result_of_any_type_can_be_said_and_stored(reading_back):
    chat = reading_back(lambda call: {"reference": np.float64(2.5)})
    assert "2.5" in chat.hear("affirm").text
    assert "2.5" in chat.dump()


def test_a_turn_that_cancels_starts_nothing(tmp_path):
    chat = quick(tmp_path, app := Application())
    chat.hear("book_table")
    assert actions(chat.hear("cancel, book_table, inform(people=2)")) == ["cancelled(book)"]
    chat.hear("cancel, book_table, inform(people=2)")
    assert not app.calls


def test_a_dump_during_an_async_call_neither_hangs_nor_loses_the_call(reading_back):
    keys, dumps = [], []

    async def reserve(call):
        keys.append(call.key)
        if not dumps:
            dumps.append(chat.dump())
            with pytest.raises(BudwoodError, match="still waiting"):
                chat.hear("hello")

    chat = reading_back(reserve)
    assert actions(asyncio.run(chat.ahear("affirm"))) == ["book"]
    assert actions(chat.agent.resume(dumps[0]).recover()) == ["book"]
    assert keys == [keys[0]] * 2


def test_what_the_user_says_outranks_an_old_result(tmp_path):
    text = """
domain weather
intent look, inform, again
slot city
action look needs city calls look returns city: "Sunny."
action echo: "You said {city}."
if user look then look
if user again then echo
"""
    chat = agent_of(tmp_path, text, calls={"look": lambda call: call.slots}).start()
    chat.hear('look, inform(city="Oslo")')
    assert chat.hear('again, inform(city="Rome")').text == "You said Rome."


def test_yes_and_goodbye_books_or_says_that_it_has_not(reading_back):
    chat = reading_back(app := Application())
    unsure = chat.agent.resume(chat.dump()).hear([Hypothesis([Act("affirm"), Act("bye")], 0.6)])
    assert (unsure.text, app.calls) == ("I have not gone ahead with that. Goodbye!", [])
    assert actions(chat.hear("affirm, bye")) == ["book", "bye"]
