"""A finding as a comment. It names no line number and no run, so that a rebase leaves it as it is."""

from mutweb import limits
from mutweb.forges import markers
from mutweb.forges.models import Comment
from mutweb.render import markdown
from mutweb.review.models import Choice
from mutweb.runs.models import StoredFinding
from mutweb_contract.findings import DETECTED, GAPS, Status
from mutweb_engine.catalog import OPERATORS

#: Leaves room for the marker, the outcome and the links.
_DESCRIPTION_CHARACTERS = limits.COMMENT_CHARACTERS // 2


def line_comment(comment: Comment) -> str:
    described = description(comment.finding)
    if comment.outcome:
        parts = [comment.outcome, markdown.folded("The original comment", described), vote_links(comment)]
    else:
        parts = [described, f"{vote_links(comment)} · or react with 👍 or 👎"]
    return "\n\n".join([markers.marker(comment.pull, comment.fingerprint), *parts])


def review(comments: int) -> str:
    return f"mutweb tried faults against the tests, and has {markdown.counted(comments, 'comment')}."


def description(finding: StoredFinding) -> str:
    detail, operator = finding.detail, OPERATORS.get(finding.operator)
    reason = markdown.prose(detail.get("reason") or "")
    if finding.status == Status.EQUIVALENT:
        parts = ["**This code does the same when it is changed like this, so it may be simpler:**", reason]
    elif detail.get("mutated") is not None and finding.analysis == "training":
        parts = ["**The test data does not notice a model that is trained with this change:**", reason]
    elif detail.get("mutated") is not None:
        parts = ["**No test fails when this code is changed like this:**", reason]
    else:
        parts = [reason]
    for block in detail.get("evidence", []):
        parts.append(markdown.evidence(block))
        if block.get("type") == "diff":
            parts.append(markdown.prose(detail.get("difference") or ""))
    about = [markdown.code(finding.operator)]
    if detail.get("model"):
        about.append(f"on the model {markdown.code(detail['model'])}")
    parts.append(" ".join(about) + (f": {operator.explanation}" if operator else ""))
    if operator and finding.status != Status.EQUIVALENT:
        parts.append(operator.advice)
    if test := detail.get("suggested_test"):
        checked = "It fails with this change. It records today's behaviour, so check that this is right."
        fenced = markdown.fenced(test.splitlines(), "python")
        parts.append(markdown.folded("A test that would notice", f"{fenced}\n\n{checked}"))
    return markdown.within(_DESCRIPTION_CHARACTERS, parts)


def vote_links(comment: Comment) -> str:
    page = comment.pull.connection.link(comment.get_absolute_url())
    return " · ".join(f"[{choice.label}]({page}?vote={choice.value})" for choice in Choice)


def outcome(now: StoredFinding | None) -> tuple[str, bool] | None:
    """What a later run says of a commented finding, and whether that is a fix. None if it cannot tell."""
    if now is None:
        return "**Outdated:** this code has changed, or is no longer part of the pull request.", False
    status = Status(now.status)
    if now.commented or status in GAPS or status is Status.NO_COVERAGE:
        return "", False
    if status in DETECTED:
        killers = now.test_ids.get("killed_by")
        by = (
            markdown.code(killers[0]) if killers else "the test data" if now.detail.get("model") else "a test"
        )
        return f"✅ **Fixed:** this mutant is now killed by {by}.", True
    if status is Status.HELD:
        return "✅ **Fixed:** this holds now.", True
    if status in (Status.SKIPPED, Status.ERROR):
        return None
    return f"**Withdrawn** as {status.value}. {markdown.prose(now.detail.get('reason') or '')}".strip(), False
