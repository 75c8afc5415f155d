"""The system's Chromium, kept from calling out."""

from tests.service.servers import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch(playwright):
    return playwright.chromium.launch(executable_path=program("chromium", "chromium"), args=QUIET)


def open_signed_in(browser, url, username, password, **context):
    page = browser.new_context(**context).new_page()
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(url)
    return page
