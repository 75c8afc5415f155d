"""From the first start to the first vote, in Chromium."""

import re

from playwright.sync_api import expect

from tests.service import chromium
from tests.service.servers import PATIENCE_SECONDS


def start(embedded):
    return embedded.serve().printed(r"Password: (\S+)")


def test_by_mouse(embedded, shop, browser):
    password = start(embedded)
    page = chromium.open_signed_in(browser, f"{embedded.address}/", "admin", password)
    assert chromium.faults(page) == []
    page.get_by_role("link", name="Connect a project").click()
    page.get_by_label("Repository address").fill(str(shop.path.parent / "missing"))
    page.get_by_label("Team name").fill("Shop")
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_role("alert").first).to_contain_text("no git repository")
    page.get_by_label("Repository address").fill(str(shop.path))
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_role("status")).to_contain_text("2 branches")
    assert embedded.call("GET", "projects/1/settings/")["default_branch"] == "main"
    page.get_by_label("Head").fill("shipping")
    page.get_by_label("Base").fill("main")
    page.get_by_role("button", name="Start run").click()
    page.get_by_role("button", name="Please fix").click(timeout=PATIENCE_SECONDS * 1000)
    expect(page.locator(".vote")).to_contain_text("Saved")

    page.get_by_role("link", name="Shop", exact=True).click()
    expect(page.get_by_role("link", name="shop.py:6")).to_be_visible()
    page.get_by_role("link", name="Queue").click()
    expect(page.get_by_text("jobs at once")).to_be_visible()


def test_by_keyboard_alone(embedded, shop, browser):
    password, page = start(embedded), browser.new_page()
    keys = page.keyboard

    def tab_to(target):
        target.wait_for()
        for _ in range(40):
            if target.evaluate("each => each === document.activeElement"):
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def fill_in(fields):
        for label, text in fields.items():
            tab_to(page.get_by_label(label))
            keys.press("Control+A")
            keys.type(text)
        keys.press("Enter")

    page.goto(embedded.address)
    fill_in({"Username": "admin", "Password": password})
    tab_to(page.get_by_role("link", name="Connect a project"))
    keys.press("Enter")
    fill_in({"Repository address": str(shop.path), "Team name": "Shop"})
    fill_in({"Head": "shipping", "Base": "main"})
    card = page.locator(".card")
    card.wait_for(timeout=PATIENCE_SECONDS * 1000)
    page.wait_for_load_state()

    keys.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next finding")
    keys.press("Escape")
    keys.press("j")
    expect(card).to_be_focused()
    for key, pressed in [("n", "Not useful"), ("u", None), ("f", "Please fix")]:
        keys.press(key)
        expect(card.get_by_role("button", pressed=True)).to_have_text(
            [re.compile(pressed)] if pressed else []
        )
        expect(page.locator(".htmx-request, .htmx-settling, .htmx-added")).to_have_count(0)
    assert embedded.call("GET", "fixes/")["count"] == 1

    page.goto(f"{page.url}findings/")
    for key, index in [("j", 0), ("j", 1), ("j", 2), ("k", 1)]:
        keys.press(key)
        expect(card.nth(index)).to_be_focused()
