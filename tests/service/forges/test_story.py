"""The real engine against the fakes: the story, and each way in which a change has tripped other tools."""

from mutweb.runs.leases import Lease
from mutweb_worker.tasks import work
from tests.service import repositories
from tests.service.forges.test_gitea import BOUNDARY_TEST


def test_comments_a_vote_and_a_push_that_only_adds_a_test(scene, searching):
    forge = scene.forge
    scene.open()
    scene.visit()
    scene.work()
    [comment], [summary] = forge.inline, forge.summaries
    assert (comment.path, comment.line) == ("shop.py", 6)
    assert "-    if amount >= 50:" in comment.body and "Fixed" not in comment.body
    assert (
        "`shop.shipping(50)` returns `0`" in comment.body and "assert shop.shipping(50) == 0" in comment.body
    )
    assert "`shop.py`: 12" in summary.body
    assert [status["state"] for status in forge.statuses] == ["pending", "success"]

    comment.reactions.append(("writer", forge.up))
    scene.visit()
    assert scene.votes == {"writer": "please_fix"}

    scene.push({"test_boundary.py": BOUNDARY_TEST})
    scene.work()
    assert (forge.inline, forge.summaries) == ([comment], [summary])
    assert "**Fixed:** this mutant is now killed by `test_boundary.py::test_boundary`" in comment.body
    assert "no open comments, 1 fixed" in summary.body
    assert (forge.statuses[-1]["commit"], forge.statuses[-1]["state"]) == (forge.head, "success")


def test_renames_deletions_a_binary_a_submodule_and_odd_paths(scene):
    git = scene.forge.repository
    git.git("switch", "main")
    limits = "def is_heavy(grams):\n    return grams > 500\n"
    padding = "".join(f"# Note {number}, so that git sees a rename.\n" for number in range(9))
    git.commit({"limits.py": limits, "old.py": "X = 1 + 2\n", "moved.py": padding})
    git.git("switch", "--create", "odd")
    (git.path / "vendored").mkdir()
    git.git("update-index", "--add", "--cacheinfo", f"160000,{scene.forge.head},vendored")
    test = "from größe import fits\n\n\ndef test_fits():\n    assert fits(1) is True and fits(99) is False\n"
    scene.open(
        {"limits.py": None, "weights.py": limits, "old.py": None, "logo.bin": b"\0\1\2", "moved.py": None}
        | {
            "my tools/größe.py": padding + "def fits(size):\n    return size < 10\n",
            "my tools/test_it.py": test,
        }
    )
    scene.work()
    assert [(each.path, each.line) for each in scene.forge.inline] == [("my tools/größe.py", 11)]
    assert set(scene.pull.run.findings.values_list("path", flat=True)) == {"my tools/größe.py"}
    assert scene.pull.run.files.get(path="my tools/größe.py").old_path == "moved.py"
    assert scene.pull.run.files.filter(path__in=["vendored", "logo.bin"]).count() == 2


def test_the_base_moves_on_and_then_a_rebase_shifts_lines_behind_pages_of_comments(github):
    scene, forge, git = github, github.forge, github.forge.repository
    git.git("switch", "main")
    git.commit({"shop.py": "TAX = 1 + 2\n\n\n" + repositories.TOTAL, "other.py": "Y = 3 * 4\n"})
    git.git("switch", "shipping")
    for number in range(120):
        forge.add("writer", f"Remark {number}", path="shop.py", line=5)
    scene.open()
    scene.work()
    assert scene.pull.run.base_commit == git.git("merge-base", "main", "shipping")
    assert {file.path for file in scene.pull.run.files.all()} == {"shop.py", "test_shop.py"}
    [comment] = forge.inline
    comment.reactions.append(("writer", forge.up))
    scene.visit()

    git.git("rebase", "main")
    text = comment.body
    scene.push()
    scene.work()
    assert scene.pull.run.findings.get(commented=True).comment_line == comment.line + 3
    assert (forge.inline, comment.body, len(forge.summaries)) == ([comment], text, 1)
    assert scene.votes == {"writer": "please_fix"}


def test_only_the_last_line_of_a_long_expression_changed(github):
    source = "def is_big(a):\n    return (\n        a\n        # Inclusive.\n\n\n\n        >= {})\n"
    test = (
        "from big import is_big\n\n\ndef test_it():\n    assert is_big(99) is True and is_big(1) is False\n"
    )
    git = github.forge.repository
    git.git("switch", "main")
    git.commit({"big.py": source.format(10), "test_big.py": test})
    git.git("switch", "--create", "long")
    github.open({"big.py": source.format(20)})
    github.work()
    assert [(each.path, each.line) for each in github.forge.inline] == [("big.py", 8)]


def test_a_second_push_cancels_the_first_which_posts_nothing(github, monkeypatch):
    github.open()
    first = github.pull.run
    work(first.jobs.get().pk)
    renew = Lease.renew

    def push_during_the_run(lease, progress):
        monkeypatch.setattr(Lease, "renew", renew)
        github.push({"test_boundary.py": BOUNDARY_TEST})
        renew(lease, progress)

    monkeypatch.setattr(Lease, "renew", push_during_the_run)
    github.work()
    assert github.states == ["cancelled", "done"]
    assert not first.findings.exists() and not github.forge.inline
    assert {status["commit"] for status in github.forge.statuses} == {github.forge.head}


def test_a_pragma_that_the_change_adds_is_listed(github):
    github.forge.repository.git("reset", "--hard", "main")
    github.open({"shop.py": repositories.TOTAL + "\n\nLIMIT = 1 + 2  # pragma: no mutate\n"})
    github.work()
    assert "- `shop.py:5` `# pragma: no mutate`" in github.forge.summaries[0].body
