"""A real change, cachetools 5.5.2 to 6.2.1, from the API to a reviewer's clicks."""

import subprocess
import sys
import tarfile

import platformdirs
import pytest
from playwright.sync_api import expect

from tests.service.chromium import open_signed_in
from tests.service.repositories import Runnable


def release_files(version):
    cache = platformdirs.user_cache_path("mutweb-tests")
    archive = cache / f"cachetools-{version}.tar.gz"
    if not archive.exists():
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=cachetools"]
        subprocess.run(
            [*download, "--no-build-isolation", "--dest", cache, f"cachetools=={version}"], check=True
        )
    with tarfile.open(archive) as sdist:
        return {each.name.split("/", 1)[1]: sdist.extractfile(each).read() for each in sdist if each.isfile()}


@pytest.fixture
def cachetools(tmp_path):
    repository = Runnable(tmp_path / "cachetools")
    old, new = release_files("5.5.2"), release_files("6.2.1")
    for files in (old, new):
        files["pyproject.toml"] += b"\n[tool.mutweb]\nsuggest_seconds = 0\n"
    repository.commit(old, "Release 5.5.2")
    repository.commit(dict.fromkeys(old) | new, "Release 6.2.1")
    return repository


def test_a_release_gets_comments_that_can_be_voted_on(on_postgres, cachetools, browser):
    password = on_postgres.serve().printed(r"Password: (\S+)")
    project = on_postgres.new_project(cachetools.path)
    run = on_postgres.submit(project, head="HEAD", base="HEAD~1")
    comments = [each for each in on_postgres.report(run)["findings"] if each["commented"]]
    assert len(comments) >= 2
    assert {each["status"] for each in comments} == {"survived"}

    def votes():
        listed = on_postgres.call("GET", f"projects/{project}/operators/")
        return [sum(each[choice] for each in listed) for choice in ("please_fix", "not_useful")]

    url = on_postgres.ended(run)["url"]
    page = open_signed_in(browser, url, "admin", password)
    expect(page.locator(".card")).to_have_count(len(comments))
    for each in comments:
        line_above = page.locator(f"tr.added:has(+ tr #finding-{each['key']}) > .number").last
        expect(line_above).to_have_text(str(each["comment_line"]))

    first, second = page.locator(".card").nth(0), page.locator(".card").nth(1)
    for card, name in ((first, "Please fix"), (second, "Not useful")):
        card.get_by_role("button", name=name).click()
        expect(card.get_by_role("button", name=name, pressed=True)).to_be_focused()
    second.get_by_label("Why it is not useful").fill("Nobody relies on it.")
    second.get_by_label("Why it is not useful").press("Enter")
    expect(second.get_by_role("status")).to_contain_text("with your reason")
    assert votes() == [1, 1]
    second.get_by_role("button", name="Undo").press("Enter")
    expect(second.get_by_role("button", pressed=True)).to_have_count(0)
    assert votes() == [1, 0]

    folded = page.locator("details.file", has=page.locator("summary", has_text="CHANGELOG.rst"))
    folded.locator("summary").click()
    expect(folded.locator("tr.added").first).to_contain_text("v6.2.1")

    phone = {"java_script_enabled": False, "viewport": {"width": 375, "height": 700}}
    plain = open_signed_in(browser, url, "admin", password, **phone)
    assert plain.evaluate("document.documentElement.scrollWidth") == 375
    plain.locator(".card").first.get_by_role("button", name="Not useful").click()
    expect(plain.locator(".card:target").get_by_role("button", pressed=True)).to_contain_text("Not useful")
    assert votes() == [0, 1]
