"""Makes a pull request's comments match its run. Every step can be repeated, and so can the whole."""

import hashlib
from collections.abc import Sequence

from mutweb.forges import markers, summary, wording
from mutweb.forges.base import Forge
from mutweb.forges.changes import Change
from mutweb.forges.errors import Lagging, Refused
from mutweb.forges.models import Comment, PullRequest
from mutweb.forges.records import LineComment, Remark
from mutweb.runs.models import Run, State

#: Large reviews time out on GitHub.
_COMMENTS_PER_REVIEW = 50


def publish(forge: Forge, pull: PullRequest, run: Run) -> None:
    if run.state == State.FAILED:
        _sum_up(forge, pull, summary.of_failure(pull, run), worth_posting=False)
        return
    change, comments = Change(run), _comments_after(pull, run)
    found = locate(pull, comments, forge.line_remarks(pull.number)) if comments else {}
    new = [
        one
        for one in comments
        if not one.posted and one.finding.run_id == run.pk and one.refused_in_id != run.pk
        if pull.is_open and change.holds(one.finding)
    ]
    new.sort(key=lambda one: (one.finding.path, one.finding.comment_line))
    size = _COMMENTS_PER_REVIEW if forge.posts_reviews else 1
    for start in range(0, len(new), size):
        _post(forge, pull, run, change, new[start : start + size])
    for comment, remark in found.items():
        _edit(forge, pull, comment, remark)
    _sum_up(forge, pull, *summary.of_results(pull, run, change, comments))


def locate(
    pull: PullRequest, comments: Sequence[Comment], remarks: Sequence[Remark]
) -> dict[Comment, Remark]:
    """Those that are on the forge. Each one's id there is kept from the first time that it is seen."""
    by_id = {remark.id: remark for remark in remarks}
    for comment in comments:
        if comment.remote_id is None and (remark := markers.find(pull, comment.fingerprint, remarks)):
            comment.posted, comment.remote_id, comment.digest = True, remark.id, _digest(remark.body)
            comment.save()
    return {one: by_id[one.remote_id] for one in comments if one.remote_id in by_id}


def _comments_after(pull: PullRequest, run: Run) -> list[Comment]:
    """All that the pull request has had or should have, each with this run's word on it."""
    for finding in run.findings.filter(commented=True).only("fingerprint", "run"):
        pull.comments.update_or_create(fingerprint=finding.fingerprint, defaults={"finding": finding})
    comments = list(pull.comments.select_related("finding"))
    now = {
        one.fingerprint: one
        for one in run.findings.filter(fingerprint__in=pull.comments.values("fingerprint"))
    }
    for comment in comments:
        outcome = wording.outcome(now.get(comment.fingerprint))
        # A fix stays one when its code later changes.
        if outcome and (comment.fingerprint in now or not comment.fixed):
            comment.outcome, comment.fixed = outcome
            comment.save()
    return comments


def _post(forge: Forge, pull: PullRequest, run: Run, change: Change, comments: Sequence[Comment]) -> None:
    _check_unchanged(pull)
    placed = [_placed(comment, change) for comment in comments]
    try:
        forge.post_review(pull.number, run.head, wording.review(len(placed)), placed)
    except Refused as refusal:
        if not refusal.blames_content:
            raise
        # One bad comment fails its whole review, and the forge does not say which.
        if middle := len(comments) // 2:
            _post(forge, pull, run, change, comments[:middle])
            _post(forge, pull, run, change, comments[middle:])
        else:
            comments[0].refused_in = run
            comments[0].save()
    else:
        for comment in comments:
            comment.posted = True
            comment.save()


def _check_unchanged(pull: PullRequest) -> None:
    """A push or a close may have come during this visit."""
    if not PullRequest.objects.filter(pk=pull.pk, run=pull.run_id, is_open=pull.is_open).exists():
        raise Lagging


def _placed(comment: Comment, change: Change) -> LineComment:
    path, line = comment.finding.path, comment.finding.comment_line or 0
    return LineComment(path, change.files[path].old_path or path, line, wording.line_comment(comment))


def _edit(forge: Forge, pull: PullRequest, comment: Comment, remark: Remark) -> None:
    body = wording.line_comment(comment)
    if _digest(body) != comment.digest:
        forge.edit_line_comment(pull.number, remark, body)
        comment.digest = _digest(body)
        comment.save()


def _sum_up(forge: Forge, pull: PullRequest, body: str, worth_posting: bool) -> None:
    if _digest(body) == pull.summary_digest or not (worth_posting or pull.summary_sent):
        return
    if pull.summary_id is None and pull.summary_sent:
        earlier = markers.find(pull, markers.SUMMARY, forge.general_remarks(pull.number))
        pull.summary_id = earlier.id if earlier else None
    if pull.summary_id is not None:
        try:
            forge.edit_general(pull.number, pull.summary_id, body)
        except Refused as refusal:
            # A 404 alone does not prove that it was deleted.
            if refusal.status != 404 or pull.summary_id in {
                one.id for one in forge.general_remarks(pull.number)
            }:
                raise
            pull.summary_id = None
    if pull.summary_id is None and worth_posting and pull.is_open:
        _check_unchanged(pull)
        pull.summary_sent = True
        pull.save(update_fields=["summary_id", "summary_sent"])
        pull.summary_id = forge.post_general(pull.number, body)
    pull.summary_digest = "" if pull.summary_id is None else _digest(body)
    pull.save(update_fields=["summary_id", "summary_digest"])


def _digest(body: str) -> str:
    return hashlib.sha256(body.strip().encode(errors="replace")).hexdigest()
