import html
import re

import pytest
from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb.render.highlight import changed_spans, highlight_lines, highlight_some
from mutweb.render.rows import diff_rows, excerpt, source_rows
from mutweb.render.tags import mutation_rows, percent, with_code
from mutweb_engine.checkout import Checkout
from tests.service.repositories import Repository

AWKWARD_LINES = [
    "",
    "x = 1",
    '"""',
    "-- a",
    "++ b",
    "@@ -1 +1 @@",
    "\\ No",
    "<b>é\f",
    "y\r",
    "diff --git a b",
]
files = st.builds(
    lambda lines, end: "\n".join(lines) + end,
    st.lists(st.sampled_from(AWKWARD_LINES), max_size=25),
    st.sampled_from(["", "\n"]),
)
repeatable = settings(derandomize=True, deadline=None, database=None)


def text_of(markup):
    return html.unescape(strip_tags(markup))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("diffs"))
    return repository, Checkout(str(repository.path), repository.path, lambda progress: None)


@settings(repeatable, max_examples=60)
@given(before=files, after=files)
def test_rows_agree_with_git_and_with_both_files(scratch, before, after):
    repository, checkout = scratch
    changes = checkout.changed_files(repository.commit({"f.py": before}), repository.commit({"f.py": after}))
    assert len(changes) == (before != after)
    for change in changes:
        rows = diff_rows(checkout.hunks(change), after, "f.py")
        kinds = [row.kind for row in rows]
        assert (kinds.count("added"), kinds.count("removed")) == (change.added, change.removed)
        for row in rows:
            for number, text in ((row.old, before), (row.new, after)):
                assert not number or text_of(row.content) == text.split("\n")[number - 1].replace("\r", "")


@repeatable
@given(text=st.text(max_size=200), marked=st.lists(st.integers(0, 200), min_size=2, max_size=2).map(sorted))
def test_colouring_keeps_the_text_and_adds_only_our_tags(text, marked):
    lines = highlight_lines(text, "f.py", tuple(marked))
    bare = [re.sub(r'</?mark>|<span class="\w+">|</span>', "", line) for line in lines]
    assert bare == html.escape(text.replace("\r", "")).split("\n")


@pytest.mark.parametrize(
    ("before", "after", "parts"),
    [
        ("if a >= b:", "if a > b:", (">=", ">")),
        ("min(x, y)", "max(x, y)", ("min", "max")),
        ("return x", "return not x", ("", "not ")),
        ("f(10, 10)", "f(10, 11)", ("10", "11")),
    ],
)
def test_the_changed_part_is_whole_words(before, after, parts):
    old, new = changed_spans(before, after)
    assert (before[slice(*old)], after[slice(*new)]) == parts


def test_a_mutation_loses_only_its_common_indentation():
    rows = mutation_rows("    f(\n        a)", "    pass", 7, "f.py")
    assert [(row.old, row.new, text_of(row.content)) for row in rows] == [
        (7, None, "f("),
        (8, None, "    a)"),
        (None, 7, "pass"),
    ]


def test_a_hunk_that_starts_inside_a_string_is_coloured_as_one():
    rows = diff_rows("@@ -2,1 +2,1 @@\n-if\n+else\n", '"""\nelse\n"""\n', "f.py")
    assert [row.content for row in rows[1:]] == [
        f'<span class="string">{word}</span>' for word in ("if", "else")
    ]


def test_a_very_long_line_is_cut():
    assert [len(text_of(line)) for line in highlight_lines("x = 1; " * 999 + "\ny", "f.py")] == [1001, 1]


def test_an_excerpt_counts_what_it_leaves_out():
    rows = excerpt(source_rows("x\n" * 30, "f.py"), {10}, above=1, below=1)
    assert [row.new or row.content for row in rows] == ["8 lines not shown", 9, 10, 11, "19 lines not shown"]


@pytest.mark.parametrize(
    ("score", "shown"), [(None, "\N{EN DASH}"), (0.0, "0%"), (99.99, "99.9%"), (100, "100%")]
)
def test_a_score_is_never_rounded_up_to_perfect(score, shown):
    assert percent(score) == shown


def test_backticks_mark_code_and_nothing_else_is_markup():
    assert with_code("Swaps `<` and <b>") == "Swaps <code>&lt;</code> and &lt;b&gt;"


def test_lexing_some_lines_colours_them_as_lexing_all_does():
    text = 'a = 1  # """\nb = """x\n# no comment\nif\n""" + \'y\\\nif\'\nif b:\n    f\'\'\'\n{a}\'\'\'\nelse'
    whole = highlight_lines(text, "a.py")
    for number, expected in enumerate(whole, 1):
        assert highlight_some(text, "a.py", [number])[number] == expected
