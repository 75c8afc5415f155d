import pytest

from mutweb.scores import owner_rules


def owners(text, path, gitlab=False):
    return owner_rules.assign(owner_rules.read(text, gitlab=gitlab).rules, [path]).get(path, [])


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("*.py", "a/b/c.py", "a/c.pyi"),
        ("/src/", "src/a/b.py", "lib/src/b.py"),
        ("apps/", "x/apps/a/b.py", "apps.py"),
        ("docs/*", "docs/a.py", "docs/deep/a.py"),
        ("**/logs", "a/logs/b.py", "a/logs2/b.py"),
        ("src/a", "src/a/b.py", "x/src/a/b.py"),
        (r"my\ code/", "my code/a.py", "my/a.py"),
    ],
)
def test_githubs_patterns(pattern, matching, other):
    assert [owners(f"{pattern} @a", path) for path in (matching, other)] == [["@a"], []]


def test_the_last_rule_decides_even_with_no_owner():
    text = "# Owners\r\n\r\n*\t@all\r\n/a/   @A, a@example.com # why\r\n/a/free.py\r\n/b/ @a\r\n"
    found = [owners(text, path) for path in ("x.py", "a/x.py", "a/free.py", "b/x.py")]
    assert found == [["@all"], ["@A", "a@example.com"], [], ["@A"]]


def test_each_of_gitlabs_sections_gives_an_owner():
    text = "[Backend][2] @back\nsrc/\n!src/made.py\n^[Docs]\n*.py @writers\n"
    assert owners(text, "src/a.py", gitlab=True) == ["@back", "@writers"]
    assert owners(text, "src/made.py", gitlab=True) == ["@writers"]


def test_what_cannot_be_read_is_named_by_its_line():
    problems = owner_rules.read("* nobody\n!a.py\n.*\\.py @a\n" + "x" * 3000, gitlab=False).problems
    assert [problem[:6] for problem in problems] == ["Line 1", "Line 2", "Line 3", "Line 4"]
    with pytest.raises(owner_rules.TooComplex):
        owner_rules.read("a @b\n" * 20_000, gitlab=False)
