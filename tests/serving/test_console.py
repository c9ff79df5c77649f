"""The console, in Chromium."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from budwood.runtime.model.bud import load_model

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(missing):
    program = shutil.which("chromium") or missing("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that must raise no error, and load nothing from elsewhere."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []


def say(page, text):
    before = page.locator("#transcript .bot").count() or 1
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.locator("#transcript .bot")).to_have_count(before + 1)


def test_a_chat_by_keyboard_shows_its_reasons(page, server):
    page.goto(server.url)
    expect(page.get_by_role("log")).to_contain_text("Hello!")
    say(page, "cheap italian food in the centre")
    say(page, "is it in the north")
    why = page.get_by_role("region", name="Why it said that")
    for shown in (
        "if user confirm(slot) then inform(slot)",
        "v2.dm:5",
        "food = italian",
        "nomatch",
    ):
        expect(why).to_contain_text(shown)
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(why).to_contain_text("The network chose offer")
    expect(page.locator("#changes")).to_contain_text("if user book_table then book")


def test_a_booking_on_a_phone_with_markup_kept_as_text(page, server):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(server.url)
    markup = f"<img src=x onerror=alert(1)><b>{'w' * 80}"
    say(page, f'/inform(food = "{markup}")')
    expect(page.locator("#details")).to_contain_text(markup)
    expect(page.locator("img, #transcript b, #details b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator("#transcript > *")).to_have_count(1)
    say(page, "cheap italian food in the centre")
    say(page, '/book_table, inform(people = 4), inform(time = "19:30")')
    page.get_by_role("group", name="Quick replies").get_by_text("yes").click()
    expect(page.get_by_role("log")).to_contain_text("is booked")
    page.get_by_label("Rating").select_option("5")
    page.get_by_role("button", name="It helped").click()
    expect(page.locator("#thanks")).to_have_text("Noted.")


def test_a_refused_message_is_explained_and_not_lost(page, server):
    page.goto(server.url)
    page.get_by_label("Message").fill("a" * 4001)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 4,000")
    expect(page.get_by_label("Message")).to_have_value("a" * 4001)


def test_a_page_from_another_origin_cannot_drive_the_server(page, server, name):
    elsewhere = "http://127.0.0.1:8/"
    page.route(elsewhere, lambda route: route.fulfill(body="another site"))
    page.goto(elsewhere)
    post = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).catch(String)"
    page.evaluate(post, [f"{server.url}/conversations/{name}/turns", '{"text": "hi"}'])
    assert server.request("GET", f"/conversations/{name}").status == 404


def test_a_teacher_guides_a_learning_bot(page, start, served):
    server = start("--learn", "--budget", 5, "--desk-timeout", 100, env={"BUDWOOD_TOKEN": "secret"})
    page.goto(f"{server.url}/?token=secret")
    alone = server.turn("alone", text="thai food")
    page.get_by_label("I am teaching").check()
    expect(page.locator("#desk-status")).to_have_text("No questions just now.")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(server.turn, "taught", text="<i>thai</i> food")
        expect(page.locator(".question")).to_contain_text("<i>thai</i> food")
        page.get_by_label("Another action").select_option("reqmore")
        page.get_by_role("button", name="Do this instead").click()
        assert waiting.result()["actions"] == ["reqmore"] != alone["actions"]
        waiting = pool.submit(server.turn, "approved", text="thai food")
        page.get_by_role("button", name="Approve").click()
        assert waiting.result()["actions"] == alone["actions"]
    for name in ("alone", "taught", "approved"):
        server.request("POST", f"/conversations/{name}/feedback", {"success": name != "taught"})
    expect(page.locator("#progress")).to_contain_text("3dialogues")
    expect(page.locator("#progress")).to_contain_text("3questions left")
    expect(page.get_by_role("img", name="Success over dialogues")).to_be_visible()
    assert server.stop() == 0
    assert (served.parent / "bot.learning" / f"{load_model(served).id}.checkpoint").exists()
