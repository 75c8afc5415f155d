"""Small real git repositories."""

import os
import subprocess


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *identity, *arguments]
        done = subprocess.run(command, cwd=self.path, env=environment, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, files, message="Change"):
        """`None` for a file's content deletes it."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


class Runnable(Repository):
    """One that mutweb will run. This environment's pytest plugins would triple the time of each start."""

    def __init__(self, path):
        super().__init__(path)
        (path / "pytest.ini").write_text("[pytest]\naddopts = --disable-plugin-autoload\n")


TOTAL = "def total(prices):\n    return sum(prices)\n"
SHIPPING = """

def shipping(amount):
    if amount >= 50:
        return 0
    return 5


def refund(amount):
    return amount - 1
"""
TEST_TOTAL = "import shop\n\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n"
TEST_SHIPPING = """

def test_shipping():
    assert shop.shipping(100) == 0
    assert shop.shipping(10) == 5
"""


def shop(path):
    """The branch `shipping` adds a boundary that no test checks, and a function that none runs."""
    repository = Runnable(path)
    repository.commit({"shop.py": TOTAL, "test_shop.py": TEST_TOTAL}, "Add up prices")
    repository.git("switch", "--create", "shipping")
    files = {"shop.py": TOTAL + SHIPPING, "test_shop.py": TEST_TOTAL + TEST_SHIPPING}
    repository.commit(files, "Ship large orders free")
    repository.git("switch", "main")
    repository.commit({"README": "The base moves on after the branch is cut.\n"}, "Add a README")
    return repository
