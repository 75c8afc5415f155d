"""Whatever a change or its tests say, a Markdown parser finds only text and code in it."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mutweb.render import markdown
from mutweb_contract import evidence

PIECES = [
    "`",
    "```",
    "````suggestion",
    "~~~",
    "\n",
    "\r",
    " ",
    "\\",
    "@all",
    "#1",
    "!2",
    "/merge",
    "<img src=x>",
]
PIECES += [
    "</details>",
    "<!--",
    "[a](b)",
    "![a](b)",
    "**",
    "_a_",
    "www.a.com",
    "http://a",
    "&#64;",
    "a",
    "|",
    ":x:",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(deadline=None, max_examples=300, database=None)
@given(hostile, hostile)
def test_hostile_text_stays_text(one, two):
    blocks = [evidence.diff(one, two, 1), evidence.tests(one, [two], 1), evidence.measure(one, 1.5, two)]
    blocks += [evidence.table(one, [one, two], [[two, 1.0]]), evidence.log(one, two)]
    parts = [markdown.prose(one), markdown.code(two), *map(markdown.evidence, blocks), "The end"]
    text = "\n\n".join(parts)
    tokens = MarkdownIt().enable("table").parse(text)
    spans = [span for token in tokens for span in token.children or []]
    assert {token.info for token in tokens if token.type == "fence"} == {"diff", "text"}
    assert "html_block" not in {token.type for token in tokens}
    assert {span.type for span in spans} <= {"text", "code_inline"}
    assert not re.search(
        r"[@#!]\w|www\.|://", "\n".join(span.content for span in spans if span.type == "text")
    )
    assert not re.search("^/", text, re.MULTILINE)
    assert spans[-1].content == "The end"


def test_an_ordinary_sentence_is_left_alone():
    sentence = "It broke on 12 of 1,200 rows (1.5%), so `net.load` isn't well-behaved."
    assert markdown.prose(sentence) == sentence


def test_a_long_diff_still_shows_the_change():
    same = "".join(f"line {number}\n" for number in range(200))
    shown = markdown.diff(same + "a < b", same + "a <= b")
    assert "\n-a < b\n" in shown and "\n+a <= b\n" in shown


def test_evidence_of_an_unknown_type_is_left_to_the_page():
    assert markdown.evidence({"type": "images", "title": "<b>"}) == ""
