"""In each sample, the mutants on lines marked `#-` are suppressed by the rule, and no others are."""

import sysconfig
from pathlib import Path

import pytest

from mutweb_engine.code.job import Job
from mutweb_engine.errors import UsageError
from mutweb_engine.mutants import mutants_of
from mutweb_engine.settings import Settings
from mutweb_engine.source import Source
from mutweb_engine.suppression import SUPPRESSORS
from tests.engine.harness import Sample

SAMPLES = {
    "logging": """
import logging, torch
from .support import logger
def f(self, items, p):
    logger.info("%d", len(items) + 1)  #-
    self._log.debug(p + 1)  #-
    debug_log(p + 1)  #-
    if p > 3:  #-
        for item in items[1:]:  #-
            logging.warning(item)  #-
    else:
        pass
    if p > 4:
        logging.error("big")  #-
        p -= 1
    share = 100 * p / len(items)  #-
    label = f"{share + 1}"  #-
    logging.info(label)  #-
    saved = save(p + 1)
    logging.info(saved)  #-
    total = p + 2
    logging.info(total)  #-
    return torch.log(total + 1), self.catalog.info(p - 1), items.log(2)
""",
    "warnings": """
from warnings import warn
def f(size, warnings):
    if size > 9:  #-
        warn("large", stacklevel=2)  #-
    warnings.append(size + 1)
""",
    "metrics": """
import prometheus_client, collections
HITS = prometheus_client.Counter("hits", "Hits")  #-
WORDS = collections.Counter("abc")
def f(self, n):
    HITS.labels("a").inc(n + 1)  #-
    self.metrics.increment("calls")  #-
    self.writer.add_scalar("loss", n / 2)  #-
    WORDS.update([n + 1])
""",
    "progress": """
from tqdm.auto import tqdm
def f(rows, verbose):
    with tqdm(
        rows[1:],
        leave=False,  #-
    ) as bar:
        bar.update(1)  #-
        work(bar)
    print(f"epoch {len(rows) + 1}")  #-
    if verbose:  #-
        print(rows[0])  #-
    print(f"total: {sum(rows) * 2}")
""",
    "exception-message": """
class ShopError(Exception):
    def __init__(self, count):
        super().__init__(
            "%d too many" % (count - 1)  #-
        )
    def __str__(self):
        return "shop: " + self.args[0]  #-
class Price:
    def __str__(self):
        return "$" + self.text
def f(count):
    if count < 0:
        message = "negative: {}".format(-count)  #-
        raise ValueError(message)
    raise Refused(
        f"{count + 1} is too many",  #-
        cause=str(count - 1),  #-
        status=400,
    )
""",
    "repr": """
class A:
    def __repr__(self):
        return "A(%d)" % (self.size + 1)  #-
    def represent(self):
        return "A"
""",
    "help-text": """
size = Field(
    default=3,
    description="How many",  #-
)
""",
    "timing": """
import asyncio, time
from time import sleep as nap
READ_TIMEOUT = 2 * 60  #-
async def f(url, timeout=5):  #-
    await asyncio.sleep(0.1)  #-
    get(
        url + "/",
        timeout=timeout * 2,  #-
    )
    wait = 1  #-
    while not ready():
        nap(wait)  #-
        wait = min(wait * 2, 60)  #-
    delay = arrival(url) - 1
    return delay
""",
    "capacity": """
import collections, functools
CACHE_SIZE = 4 * 1024  #-
PAGE_SIZE = 20
@functools.lru_cache(maxsize=32)  #-
def f(n):
    return collections.deque(maxlen=n + 1)
g = functools.cache(lambda n: n + 1)
from repoze.lru import lru_cache
@lru_cache(maxsize=64)  #-
def h(n):
    return n + 1
""",
    "torch-hints": """
import torch
device = "cuda" if torch.cuda.is_available() else "cpu"  #-
torch.backends.cudnn.benchmark = True  #-
def f(model, x, y, data):
    model.to(device)  #-
    x, y = x.to(device), y.to(device, non_blocking=True)  #-
    x = x.to(torch.float16)
    y = (y + 1).to(device)
    return DataLoader(
        data,
        shuffle=True,
        num_workers=4,  #-
        pin_memory=True,  #-
    )
""",
    "metadata": """
__all__ = ["f"]  #-
__all__.append("g")  #-
__version__: str = "1.0"  #-
VERSION = "1.0"  #-
__version_tuple__ = (1, 0)  #-
__packager__ = "Shop"  #-
__build__ = 0x0401  #-
version_info = (2, 0, 0)  #-
__version = (1, 13, 0)  #-
api_version = "2.0"
RELEASE = __VERSION__ = "1.0"  #-
__backend__ = "fast" if size() > 3 else "slow"
__separator__ = ", "
names = __separator__.join(parts)
version = tuple(__version__.split("."))  #-
class Row:
    __tablename__ = "rows"
    VERSION = "1.1"
""",
    "flags": """
import argparse, click
parser = argparse.ArgumentParser(prog="shop")  #-
parser.add_argument("--size", default=3)  #-
@click.option("--count", default=1)  #-
def f(count):
    return parser.parse_args(["a"])
""",
    "typing": """
import typing as t
from typing import Literal, TypeVar, overload
TYPE_CHECKING = False  #-
T = TypeVar("T", bound="Base")  #-
Mode = Literal["r", "w"]  #-
Tree: "TypeAlias" = "list[Tree]"  #-
if t.TYPE_CHECKING:  #-
    Size = int | None  #-
@overload
def f(x, flag=True): ...  #-
def f(x, flag=False):
    x = t.cast(int, x)  #-
    return t.cast(
        "int",  #-
        x + 1,
    )
""",
    "platform-guard": """
import ast, os, sys
NEW = sys.version_info >= (3, 11)  #-
from .compat import pyver
OLD = pyver < (3, 11)  #-
import django
ASYNC = django.VERSION >= (4, 1)  #-
LINTS = options.py_version < (3, 11)
PYPY = hasattr(sys, "pypy_version_info")  #-
if hasattr(os, "fork"):  #-
    HOW = "fork"
if hasattr(ast, "Num"):  #-
    HOW = "old"
if hasattr(code, "Num"):
    HOW = "ours"
if os.name == "nt" or sys.platform.startswith("cyg"):  #-
    SEPARATOR = ";"
try:
    import fast
except ImportError:
    HAS_FAST = False  #-
if user.name == "nt":
    pass
_on_cygwin = sys.platform.startswith("cyg")  #-
_on_desktop = os.name == "nt" and not _on_cygwin  #-
is_slow = _on_cygwin and size() > 3
def run(legacy=None):
    legacy = _on_cygwin or _on_desktop
    if _on_desktop or _on_cygwin:  #-
        start(1)
    if not is_slow:
        start(2)
    if not legacy:
        start(3)
SETTINGS["old"] = _on_cygwin or _on_desktop
colour = _on_cygwin or _on_desktop
verbose = _on_cygwin or _on_desktop
verbose |= size() > 3
def paint(text, colour):
    if not colour:
        start(4)
    if not verbose:
        start(5)
    return text > colour
""",
    "main-guard": """
if __name__ == "__main__":  #-
    main(verbose=True)  #-
if __name__ == "shop":
    main()
""",
    "deprecation": """
def current(x):
    warn_of(UserWarning)
    return x + 1
def older(x):
    warn_of(DeprecationWarning)  #-
    return new(x + 1)  #-
@deprecated("Use new")  #-
def oldest(x):
    return x - 1  #-
@deprecate_argument(
    "sz",  #-
)
def new(size, sz=None):
    if sz is not None:  #-
        _deprecated()  #-
        size = sz  #-
    return size * 2
""",
    "django-settings": """
import os
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")  #-
os.environ.setdefault("LANG", "C")
DEBUG = False
""",
    "django-layout": """
from django import forms
from django.contrib import admin
from django.db import models
class Book(models.Model):
    title = models.CharField(
        "heading",  #-
        max_length=200,  #-
        db_index=True,  #-
        unique=True,
    )
    short_description = models.TextField(unique=True)
    author = models.ForeignKey("Author", models.CASCADE)
    class Meta:
        verbose_name_plural = "volumes"  #-
        ordering = ["title"]
class BookAdmin(admin.ModelAdmin):
    list_display = ["title"]  #-
    readonly_fields = ["title"]
admin.site.register(Book, BookAdmin)  #-
class Search(forms.Form):
    words = forms.CharField(
        label="Words",  #-
        max_length=20,
    )
class Report:
    ordering = ["title"]
""",
    "generated": """\
# Generated by the protocol compiler.  DO NOT EDIT!
SIZE = 3  #-
""",
}


def rules_by_line(code, path="a.py", **settings):
    mutants = mutants_of(Source(path, code.encode()), settings=Settings(**settings))
    return {(mutant.lines[0], mutant.rule) for mutant in mutants}


@pytest.mark.parametrize("rule", [rule.name for rule in SUPPRESSORS])
def test_a_rule_covers_its_kind_and_spares_what_looks_like_it(rule):
    code = SAMPLES[rule]
    others = [other.name for other in SUPPRESSORS if other.name != rule]
    found = rules_by_line(code, rules_off=others)
    marked = {number for number, line in enumerate(code.split("\n"), 1) if line.endswith("#-")}
    assert {line for line, name in found if name == rule} == marked
    assert not marked & {line for line, name in found if name is None}
    assert (min(marked), rule) in rules_by_line(code)


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("shop/migrations/0002_price.py", "generated"),
        ("api/shop_pb2.py", "generated"),
        ("db/migrations/executor.py", None),
    ],
)
def test_generated_code_is_known_by_its_path(path, rule):
    assert rules_by_line("SIZE = 3", path) == {(1, rule)}


@pytest.mark.parametrize(
    ("path", "first", "rule"),
    [
        ("shop/settings.py", "ALLOWED_HOSTS = []", "django-settings"),
        ("shop/settings.py", "DEBUG = False", None),
        ("shop/settings/base.py", "INSTALLED_APPS = []", "django-settings"),
        ("shop/settings.py", "INSTALLED_APPS: list[str] = []", "django-settings"),
        ("shop/settings.py", "ALLOWED_HOSTS=['settings.example.org']", "django-settings"),
        ("shop/limits.py", "ALLOWED_HOSTS = []", None),
        ("shop/settings.py", "MIDDLEWARE = getattr(settings, 'SHOP_MIDDLEWARE', [])", None),
    ],
)
def test_a_sites_settings_are_told_from_an_apps_and_from_their_helpers(path, first, rule):
    found = rules_by_line(f"{first}\nSIZES['a'] = 3\ndef read():\n    LIMIT = 3\n    return LIMIT", path)
    assert {each for each in found if each[0] > 1} == {(2, rule), (4, None), (5, None)}


def test_a_project_adds_rules_and_turns_ours_off(sample):
    settings = """
[tool.mutweb]
rules-off = ["repr"]
[tool.mutweb.rules.audit]
reason = "Auditors read it."
calls = "trail.*"
functions = ["Cart.debug_*"]
names = ["*_COLOUR"]
"""
    code = """\
from trail import record
TEXT_COLOUR = 7
class Cart:
    def debug_size(self): return 1
    def __repr__(self): return "cart"
    def add(self): record(2)
"""
    project = (
        sample().write("pyproject.toml", settings).write("cart.py", code).write("trail.py", "record = id")
    )
    project.write("test_cart.py", "import cart\ndef test(): assert repr(cart.Cart()) == 'cart'\n").run()
    by_line = {(each.line, each.status, each.rule) for each in project.report.findings}
    assert by_line == {(line, "suppressed", "audit") for line in (2, 4, 6)} | {(5, "killed", None)}
    assert project.find("TEXT_COLOUR = 8").reason == "audit: Auditors read it."

    with pytest.raises(UsageError, match="'reprs', which is no rule"):
        project.write("pyproject.toml", settings.replace('"repr"', '"reprs"')).run()


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "asyncio/tasks", "statistics"])
def test_rules_change_no_id(module):
    source = Source("a.py", Path(sysconfig.get_path("stdlib"), f"{module}.py").read_bytes())
    ours, without = mutants_of(source), mutants_of(source, settings=Settings(rules_off=list(SAMPLES)))
    assert [(one.id, one.gap) for one in ours] == [(one.id, one.gap) for one in without]
    assert 0 < sum(bool(one.rule) for one in ours) < len(ours) / 2


@pytest.mark.parametrize(
    "code",
    [
        '"""Do not edit the list while iterating."""\nSIZE = 3',
        "# Helpers for auto-generated ids\nSIZE = 3",
        "import torch\nself.model = m.to(self.device).eval(1)\nself.net = m.cuda()",
        "import torch\nif a.device != b.device: stop()",
        "def is_deprecated(v): return v.major < 3",
        "if __package__ is None or n > 3: run(1)",
        "print(x.step + 1, end=end)",
        "if quiet: print(a + 1)\nelse: print(b + 1)",
        "if result == Outcome.WIN: pay(1)",
        "import typing\nAge = typing.Annotated[int, Field(gt=0)]",
        "raise Redirect('/login')",
        "def f(x0):\n" + "".join(f"  x{n + 1} = x{n} + 1\n" for n in range(300)) + "  return x300",
        "y = 1 if a < 1 else 0x" + "f" * 5000,
    ],
    ids=lambda code: code[:30],
)
def test_real_logic_is_not_suppressed(code):
    assert {rule for _, rule in rules_by_line(code)} == {None}


def test_a_gap_outlasts_reformatting():
    layouts = ["g(a,\n 1)", "g(a,  # why\n  1,\n)"]
    assert len({mutant.gap for code in layouts for mutant in mutants_of(Source("a.py", code.encode()))}) == 1


def test_a_long_generated_table_is_reported_without_compiling_each_mutant(tmp_path, monkeypatch):
    examined, examine = [], Job.examine

    def noting(job, road, edits):
        examined.extend(edit.path for edit in edits)
        return examine(job, road, edits)

    monkeypatch.setattr(Job, "examine", noting)
    rows = "".join(f"    {row},\n" for row in range(150))
    sample = Sample(tmp_path / "shop", None).write(
        "table.py", f"# Generated. DO NOT EDIT.\nROWS = [\n{rows}]\n"
    )
    sample.write("fees.py", "def fee(n):\n    return -n\n")
    sample.write("test_fees.py", "import fees, table\ndef test(): assert fees.fee(1) == -1\n")
    assert sample.run().find("150,").rule == "generated"
    assert set(examined) == {"fees.py"}
