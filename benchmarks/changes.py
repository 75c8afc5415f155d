"""Real changes, each from one release of a package to a later one, and mutweb's reports on them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.searching import search
from benchmarks.subjects import MUTWEB, WORK, Subject, environment_with, turn_rules_off
from mutweb_contract.findings import Finding, Status
from mutweb_engine.code.findings import label_survivor, rank_down_inert_expressions
from mutweb_engine.mutants import mutants_of
from mutweb_engine.request import RunRequest
from mutweb_engine.selection import select_comments
from mutweb_engine.settings import Settings
from mutweb_engine.source import Source

FOLDER = WORK / "changes"
_TEST_REQUIREMENTS = [
    *("pytest==8.3.5", "pytest-cov==7.1.0", "cryptography==44.0.3", "freezegun==1.5.5", "markupsafe==3.0.2"),
    *("pytz==2025.2", "simplejson==3.20.1", "tornado==6.4.2", "trio==0.30.0", "typeguard==4.4.2"),
    *("pyyaml==6.0.2", "text-unidecode==1.3", "tzdata==2025.2", "wcwidth==0.2.13"),
    *("h11==0.14.0", "hypothesis==6.131.0", "nose2==0.15.1", "pytest-benchmark==5.1.0", "six==1.17.0"),
    *("pytest-lazy-fixtures==1.1.2", "pytest-mock==3.14.0", "sortedcontainers==2.4.0", "whatever==0.7"),
    *(
        "lxml==5.4.0",
        "mock==5.2.0",
        "attrs==25.3.0",
        "beautifulsoup4==4.13.4",
        "cssselect==1.3.0",
        "idna==3.10",
    ),
    *("jmespath==1.0.1", "orderedmultidict==1.0.1", "packaging==25.0", "ply==3.11", "psutil==7.0.0"),
    *("python-dateutil==2.9.0.post0", "w3lib==2.3.1", "webencodings==0.5.1", "pytest-asyncio==0.26.0"),
    *("pyhamcrest==2.1.0", "babel==2.19.0", "tinycss2==1.5.1", "dnspython==2.9.2"),
    *("pycodestyle==2.15.0", "hpack==4.2.0", "hyperframe==6.2.1", "more-itertools==11.2.1"),
    *("itemadapter==0.13.1", "parsel==1.12.1", "jsonschema==4.26.0", "jsonpointer==3.13"),
    *("boolean.py==5.0", "parameterized==0.9.0", "click==8.5.1", "pyparsing==3.3.4"),
    *("docutils==0.23.2", "bracex==3.2.4", "mypy-extensions==1.2.0"),
]


def python_for_tests() -> Path:
    return environment_with(_TEST_REQUIREMENTS, FOLDER / "venv")


@dataclass(frozen=True)
class Change:
    package: str
    earlier: str
    later: str

    def __str__(self) -> str:
        return f"{self.package}-{self.earlier}-{self.later}"

    @property
    def repository(self) -> Path:
        """The later release, with the earlier one as its parent commit."""
        folder = FOLDER / str(self)
        if not folder.exists():
            history = FOLDER / f"{self}.git"
            for version in (self.earlier, self.later):
                shutil.rmtree(folder, ignore_errors=True)
                Subject(self.package, version, source="").unpack(FOLDER).rename(folder)
                git = ["git", "--git-dir", str(history), "--work-tree", "."]
                identity = ["-c", "user.name=mutweb", "-c", "user.email=benchmarks@mutweb.invalid"]
                for command in (["init"], ["add", "--all", "--force"], [*identity, "commit", "-m", version]):
                    subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
            history.rename(folder / ".git")
            subprocess.run(["git", "config", "--unset", "core.worktree"], cwd=folder, check=True)
        return folder

    def without_rules(self) -> list[Finding]:
        """Only the project's own pragmas set mutants aside."""
        report = FOLDER / f"{self}-no-rules.json"
        if not report.exists():
            self._run(report)
        return [Finding.from_json(each) for each in json.loads(report.read_text())["findings"]]

    def with_rules(self) -> list[Finding]:
        """The same verdicts under the default settings. No rule changes a verdict, so none is run again."""
        findings = self.without_rules()
        sources = (
            Source(path, (self.repository / path).read_bytes())
            for path in {one.path or "" for one in findings}
        )
        mutants = {mutant.id: mutant for source in sources for mutant in mutants_of(source)}
        for finding in findings:
            mutant = mutants[finding.id]
            finding.gap = mutant.gap
            if mutant.rule:
                finding.status, finding.rule = Status.SUPPRESSED, mutant.rule
            elif finding.status is Status.SURVIVED:
                label_survivor(finding, mutant)
        rank_down_inert_expressions(findings)
        select_comments(findings, {}, Settings().max_comments)
        return findings

    def searched(self) -> list[Finding]:
        """As a server leaves them."""

        def work() -> list[Finding]:
            findings = self.with_rules()
            if any(each.commented for each in findings):
                self._search(findings, suggest_all=False)
            select_comments(findings, {}, Settings().max_comments)
            return findings

        return self._kept("as-served", work)

    def plain_comments(self) -> list[Finding]:
        """Those that are chosen without a search. One that the server's left with no test gets a full one."""

        def work() -> list[Finding]:
            tested = {each.id: each for each in self.searched() if each.suggested_test}
            comments = [tested.get(each.id, each) for each in self.with_rules() if each.commented]
            if untested := [each for each in comments if not each.suggested_test]:
                self._search(untested, suggest_all=True)
            return comments

        return self._kept("plain-comments", work)

    def _search(self, findings: list[Finding], suggest_all: bool) -> None:
        print(f"Searching for inputs in {self}", file=sys.stderr)
        python = str(python_for_tests())
        search(RunRequest(self.repository, "HEAD~1", python=python, suggest_all=suggest_all), findings)

    def _kept(self, name: str, work: Callable[[], list[Finding]]) -> list[Finding]:
        file = FOLDER / f"{self}-{name}.json"
        if not file.exists():
            file.write_text(json.dumps([each.to_json() for each in work()]))
        return [*map(Finding.from_json, json.loads(file.read_text()))]

    def _run(self, report: Path) -> None:
        print(f"Running mutweb for {report.name}", file=sys.stderr)
        python = python_for_tests()
        turn_rules_off(self.repository, keep=["pragma"])
        command = [
            MUTWEB,
            "run",
            ".",
            "--base",
            "HEAD~1",
            "--no-cache",
            # Some mutants of pyaml replace /dev/null.
            "--sandbox",
            "--python",
            str(python),
            "--json",
            str(report),
        ]
        try:
            done = subprocess.run(command, cwd=self.repository, capture_output=True, text=True, check=False)
        finally:
            for undo in (["checkout", "."], ["clean", "--force"]):
                subprocess.run(["git", *undo], cwd=self.repository, check=True, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr)


def _between(releases: dict[str, str]) -> list[Change]:
    return [Change(name, *pair) for name, versions in releases.items() for pair in pairwise(versions.split())]


#: The rules and the search for inputs were written with these in sight.
DEVELOPMENT = _between(
    {
        "about_time": "4.1.0 4.2.2",
        "acres": "0.3.0 0.5.0",
        "adafruit_platformdetect": "3.89.1 3.91.0",
        "addict": "2.1.3 2.4.0",
        "affine": "2.1.0 2.2.2 2.3.1 2.4.0",
        "ago": "0.0.93 0.0.95 0.1.1",
        "ailment": "9.2.147 9.2.150 9.2.158",
        "aiocontextvars": "0.1.2 0.2.0 0.2.2",
        "aiohappyeyeballs": "2.6.1 2.7.1",
        "aioretry": "5.0.6 6.1.1 6.3.1",
        "aioshutil": "1.1 1.6",
        "ajsonrpc": "0.0.3 0.1.2 1.2.0",
        "allpairspy": "2.2.0 2.4.0 2.5.1",
        "altcha": "2.0.1 2.0.2 2.2.0 2.3.0",
        "aniso8601": "9.0.1 10.0.1",
        "annotated_types": "0.8.0 0.9.0",
        "antsibull_docs_parser": "1.0.2 1.1.1 1.2.2 1.2.3",
        "antsibull_docutils": "1.3.1 1.4.1",
        "anys": "0.1.0 0.3.1",
        "apig_wsgi": "2.14.0 2.18.0 2.20.0",
        "appdirs": "1.4.0 1.4.4",
        "appnope": "0.1.3 1.0.0",
        "archinfo": "9.3.3 9.3.4 10.0.5",
        "archspec": "0.2.3 0.2.4 0.2.5 0.2.7",
        "arcp": "0.1.0 0.2.1",
        "argh": "0.30.1 0.30.3 0.30.5 0.31.3",
        "arpeggio": "1.9.2 2.0.3",
        "ascii_colors": "0.12.0 0.12.1",
        "asciitree": "0.3.3 1.0.0",
        "astcheck": "0.2.1 0.2.5 0.4.0",
        "asteval": "1.0.7 1.0.8 1.0.10",
        "asv_runner": "0.2.1 0.2.2 0.3.2",
        "async_generator": "0.0.1 1.7 1.9 1.10",
        "async_property": "0.1.4 0.2.2",
        "asyncio_dgram": "2.2.0 3.0.0",
        "asyncstdlib": "3.12.4 3.12.5 3.13.1 3.14.0",
        "atomicwrites": "0.1.4 1.0.0 1.4.1",
        "attributes_doc": "0.2.0 0.5.0",
        "authencoding": "3.0.0 4.3 6.1",
        "autocommand": "2.1.5 2.2.2",
        "backports_functools_lru_cache": "1.6.6 2.0.0",
        "bencode.py": "3.0.1 4.0.0",
        "binapy": "0.7.0 0.8.0",
        "bleach": "6.3.0 6.4.0",
        "blinker": "1.5 1.7.0 1.9.0",
        "blockkit": "2.0.4 2.1.3",
        "bnunicodenormalizer": "0.1.0 0.1.3 0.1.7",
        "boltons": "23.0.0 24.0.0 25.0.0",
        "boolean.py": "3.8 4.0",
        "braceexpand": "0.1 0.1.6 0.1.7",
        "bracex": "2.1.1 2.6 3.0",
        "braintrust_core": "0.0.52 0.0.59",
        "brazilnum": "0.9.0 0.10.0",
        "btsocket": "0.1.0 0.3.0",
        "cachetools": "5.3.0 5.5.2 6.2.1",
        "canonicaljson": "1.6.0 1.6.2 1.6.5 2.0.0",
        "case_converter": "0.0.2 1.0.4 1.1.0 1.2.0",
        "catalogue": "2.0.4 2.0.10",
        "cleanco": "2.0.1 2.3",
        "click": "8.1.3 8.1.8",
        "click_help_colors": "0.8.1 0.9.2 0.9.4",
        "cligj": "0.5.0 0.7.2",
        "clint": "0.3.7 0.4.1 0.5.1",
        "cloup": "3.0.6 3.1.0",
        "codefind": "0.1.6 0.1.7",
        "codeowners": "0.5.0 0.9.0",
        "colorama": "0.4.5 0.4.6",
        "colorful": "0.5.0 0.5.7 0.5.8",
        "colorlog": "6.9.0 6.12.0",
        "configobj": "5.0.8 5.0.9",
        "configupdater": "4.1.1 4.2",
        "confusable_homoglyphs": "2.0.2 3.2.0 3.3.1",
        "cowsay": "5.0 6.0",
        "cppy": "1.1.0 1.3.1",
        "crcmod_plus": "2.0.0 2.3.1 2.3.6",
        "croniter": "1.4.1 2.0.7 6.0.0",
        "cronsim": "2.5 2.6",
        "crontab": "0.22.7 1.0.5",
        "csscompressor": "0.9.0 0.9.1 0.9.3 0.9.5",
        "cssselect": "1.0.3 1.2.0 1.3.0",
        "cssselect2": "0.7.0 0.10.1",
        "csv2md": "1.3.0 1.7.1",
        "currency_symbols": "2.0.1 2.0.6",
        "cycler": "0.10.0 0.11.0",
        "dataclass_csv": "1.1.3 1.2.0 1.4.0 1.4.1",
        "datadiff": "2.0.0 2.2.0",
        "deepmerge": "0.3.0 1.1.1 2.0 3.0",
        "demjson3": "3.0.5 3.0.6",
        "dependency_groups": "0.2.2 1.2.0 1.3.1 1.3.2",
        "diceware": "0.10 1.0.1",
        "dict2xml": "1.7.4 1.7.8",
        "diff_match_patch": "20200713 20241021",
        "dirtyjson": "1.0.3 1.0.8",
        "disposable_email_domains": "0.0.287 0.0.288 0.0.291 0.0.293",
        "dissect_cstruct": "4.5 4.7",
        "distro": "1.7.0 1.9.0",
        "django_environ": "0.12.1 0.13.0 0.14.0",
        "dlinfo": "1.1.0 2.0.0",
        "docopt_ng": "0.8.1 0.9.0",
        "docrep": "0.2.7 0.3.2",
        "docstring_parser": "0.14.1 0.17.0 0.18.0",
        "dparse": "0.6.3 0.6.4",
        "dpath": "2.0.1 2.1.6 2.2.0",
        "dynamic_yaml": "1.2.0 2.0.0",
        "easygui": "0.98.1 0.98.3",
        "editables": "0.3 0.5 0.6",
        "entrypoints": "0.2.3 0.4.2",
        "eradicate": "1.0 3.0.1",
        "escapism": "0.0.1 1.0.1 1.1.0",
        "esp_bool_parser": "0.1.1 0.1.3 0.2.0 0.2.3",
        "eval_type_backport": "0.1.3 0.2.2 0.3.1 0.4.0",
        "exceptiongroup": "1.2.2 1.3.1",
        "expandvars": "0.8.0 0.12.0 1.1.2",
        "expiring_dict": "0.1.0 1.1.2",
        "ezodf": "0.3.0 0.3.2",
        "feedgen": "0.9.0 1.0.0",
        "file_read_backwards": "1.1.1 1.1.2 3.2.0",
        "filecheck": "1.0.3 1.0.6",
        "filetype": "1.1.0 1.2.0",
        "find_exe": "0.1.0 0.2.1",
        "find_libpython": "0.2.0 0.3.1 0.4.1 0.5.1",
        "flatdict": "4.0.1 4.1.0",
        "flexcache": "0.2 0.3",
        "flexparser": "0.3.1 0.4",
        "fqdn": "1.3.1 1.6.0",
        "frozendict": "2.4.4 2.4.7 2.5.1",
        "frozenlist": "1.5.0 1.8.0",
        "funcy": "1.14 1.17 2.0",
        "fuzzywuzzy": "0.10.0 0.14.0 0.15.0 0.18.0",
        "gast": "0.6.0 0.7.0",
        "genshi": "0.7.5 0.7.9 0.7.11 0.7.12",
        "genson": "1.3.1 1.4.0",
        "geographiclib": "1.52 2.1",
        "geojson": "2.4.1 3.1.0 3.3.0",
        "githead": "1.1.0 2.0.0",
        "giturlparse": "0.9.2 0.11.1 0.17.0",
        "globmatch": "1.0.0 2.0.0",
        "h11": "0.12.0 0.14.0 0.16.0",
        "hashids": "1.0.3 1.3.1",
        "hashin": "1.0.2 1.0.5",
        "heapdict": "0.1.5 1.0.1",
        "hl7": "0.4.0 0.4.1 0.4.2 0.4.5",
        "hpack": "4.0.0 4.2.0",
        "http_ece": "1.1.0 1.2.1",
        "human_readable": "1.4.1 2.0.3",
        "humanize": "4.6.0 4.12.3",
        "hyperframe": "4.0.2 5.2.0 6.0.1 6.1.0",
        "hyperscript": "0.0.3 0.1.0 0.3.0",
        "ifaddr": "0.1.7 0.2.0",
        "immutabledict": "4.2.2 4.3.1",
        "infinity": "1.0 1.5",
        "inflection": "0.5.0 0.6.1",
        "iniconfig": "2.2.0 2.3.1",
        "iniparse": "0.5 0.5.3",
        "injector": "0.20.1 0.22.0 0.24.0",
        "installer": "0.7.0 1.1.0",
        "interface_meta": "1.2.3 1.2.4 1.3.0 2.0.1",
        "ipaddr": "2.1.11 2.2.0",
        "ipaddress": "1.0.16 1.0.23",
        "ipy": "0.81 1.01",
        "iso3166": "2.1.0 3.0.0",
        "iso639_lang": "2.4.1 2.4.2 2.6.3",
        "iso8601": "0.1.16 2.1.0",
        "isodate": "0.6.1 0.7.2",
        "isoweek": "1.0.1 1.3.3",
        "itemadapter": "0.9.0 0.12.2",
        "itemloaders": "1.4.0 1.5.0",
        "iterable_io": "1.0.1 1.0.4",
        "itsdangerous": "1.1.0 2.0.1 2.2.0",
        "izulu": "0.56.1 0.61.0 0.76.0",
        "jaconv": "0.3.1 0.4.1 0.5.0",
        "jinja2": "3.1.2 3.1.6",
        "jinxed": "2.1.0 2.1.1",
        "jmespath": "0.9.5 1.0.1",
        "josepy": "1.15.0 2.3.0 2.4.0",
        "json5": "0.9.14 0.10.0 0.12.1 0.15.0",
        "json_rpc": "1.11.1 1.13.0 1.15.0 1.15.3",
        "jsonlines": "3.0.0 4.0.0",
        "jsonmerge": "1.8.0 1.9.2",
        "jsonstreams": "0.3.2 0.5.0 0.6.0",
        "kanboard": "1.1.1 1.1.6 1.1.8",
        "kgb": "7.0 7.2 7.3",
        "language_tags": "0.4.3 1.3.2",
        "lat_lon_parser": "1.1.3 1.2.0 1.3.1",
        "lazr_uri": "1.0.6 4.0.0",
        "lazy_imports": "0.4.0 1.1.0 1.2.0",
        "lazy_loader": "0.5 0.6",
        "leather": "0.3.2 0.3.4 0.4.1",
        "legacy_api_wrap": "1.2 1.5",
        "legacy_cgi": "2.6.3 2.6.4",
        "libconf": "1.0.1 2.0.1",
        "libnacl": "2.0.0 2.1.0",
        "license_expression": "30.4.1 30.4.4",
        "livereload": "2.6.1 2.7.1",
        "logging_tree": "1.7 1.9 1.10",
        "loop_rate_limiters": "0.2.0 0.5.0 1.1.2 1.2.0",
        "lorem": "0.0.1 0.1.1",
        "mailbits": "0.2.1 0.2.3",
        "makefun": "1.13.0 1.13.1 1.15.2 1.16.0",
        "mako": "1.3.12 1.4.3",
        "mando": "0.6.4 0.8.2",
        "markupsafe": "2.1.2 2.1.5 3.0.4",
        "marshmallow": "3.19.0 3.22.0 3.26.1",
        "mda_xdrlib": "0.0.0 0.1.0 0.2.0",
        "mdutils": "1.5.1 1.8.1",
        "mercantile": "1.1.6 1.2.1",
        "mergedict": "0.2.0 1.0.0",
        "mermaid_builder": "0.0.2 0.0.3",
        "metaflow_torchrun": "0.2.1 0.2.2",
        "mistune": "3.0.2 3.1.3",
        "mnemonic": "0.20 0.21",
        "mock_open": "1.3.2 1.4.0",
        "moreorless": "0.5.0 0.6.0",
        "msgpack": "1.2.1 1.2.4",
        "multimethod": "1.10 1.11.2 2.0.2 2.1",
        "multipart": "2.0.1 2.0.2",
        "multiprocessing_logging": "0.2.5 0.4.0",
        "multiset": "3.1.0 3.2.0",
        "munch": "2.5.0 4.0.0",
        "napari_plugin_engine": "0.1.8 0.1.9 0.2.0 0.2.1",
        "natsort": "7.1.1 8.0.0 8.4.0",
        "nest_asyncio2": "1.6.1 1.6.2 1.7.1 1.7.4",
        "nested_lookup": "0.2.19 0.2.25",
        "netaddr": "1.1.0 1.3.0",
        "niltype": "1.0.0 1.0.2",
        "number_parser": "0.1.0 0.2.1 0.3.2",
        "ofxparse": "0.18 0.21",
        "onecache": "0.8.1 0.9.0 0.10.0",
        "openinference_semantic_conventions": "0.1.40 0.1.44 0.1.48",
        "ordered_set": "4.0.2 4.1.0",
        "orderly_set": "5.4.1 5.5.0",
        "outcome": "1.2.0 1.3.0.post0",
        "overrides": "7.5.0 7.7.0",
        "packageurl_python": "0.17.3 0.17.5",
        "paginate": "0.5.6 0.5.7",
        "palettable": "3.3.2 3.3.3",
        "pamqp": "4.0.0 4.0.1",
        "parameter_decorators": "0.0.1 0.0.2",
        "parse": "1.15.0 1.19.0 1.20.2",
        "parsel": "1.7.0 1.9.1 1.10.0",
        "parsimonious": "0.10.0 0.11.0",
        "parsy": "1.3.0 2.0 2.2",
        "partialjson": "1.0.0 1.1.0 1.2.0",
        "pastedeploy": "1.3.4 2.1.1",
        "pastel": "0.1.1 0.2.1",
        "pathlib_abc": "0.4.1 0.4.3 0.5.0 0.5.2",
        "pathspec": "0.10.3 0.11.2 0.12.1",
        "pdm_pep517": "1.0.4 1.1.0",
        "persisting_theory": "0.2.1 1.0",
        "pgzip": "0.3.1 0.3.5 0.4.0",
        "phonetics": "1.0.1 1.0.5",
        "phply": "1.2.1 1.2.6",
        "pid": "2.2.5 3.0.4",
        "pip_chill": "0.1.8 1.0.3 1.0.5",
        "plpygis": "0.4.2 0.5.4 0.6.1",
        "pluggy": "1.5.0 1.6.0",
        "pluginlib": "0.8.0 0.9.1 0.9.4 0.11.0",
        "pluralizer": "1.2.0 2.0.0",
        "polyline": "1.4.0 2.0.5",
        "portion": "2.2.0 2.4.2 2.6.0",
        "poyo": "0.2.0 0.3.0 0.4.2 0.5.0",
        "prefixdate": "0.4.1 0.6.1",
        "prefixed": "0.3.2 0.4.2 0.6.0 0.9.0",
        "prettytable": "3.8.0 3.16.0",
        "proces": "0.1.6 0.1.7",
        "protego": "0.2.1 0.3.1 0.5.0",
        "pyaml": "25.7.0 26.7.0",
        "pyasn1": "0.6.3 0.6.4",
        "pyavm": "0.9.2 0.9.3 0.9.6 0.9.8",
        "pydocumentdb": "2.3.1 2.3.2 2.3.5",
        "pyflakes": "3.4.0 4.0.3",
        "pyformance": "0.3.2 0.3.4 0.4",
        "pygeoif": "1.4.0 1.5.0 1.5.1 1.6.0",
        "pygnuutils": "0.0.3 0.1.1",
        "pyhamcrest": "2.0.2 2.0.3 2.0.4 2.1.0",
        "pyhocon": "0.3.60 0.3.63",
        "pyhumps": "3.7.1 3.8.0",
        "pyiso8583": "3.0.0 4.0.1",
        "pyjwt": "2.6.0 2.8.0 2.10.1",
        "pymap3d": "2.8.0 2.9.1 3.0.1 3.1.0",
        "pymemcache": "3.4.4 3.5.2",
        "pynmea2": "1.15.0 1.17.0 1.18.0 1.19.0",
        "pyprof2calltree": "1.4.3 1.4.5",
        "pyproject_metadata": "0.11.0 0.12.1",
        "pyprojroot": "0.2.0 0.3.0",
        "pysnooper": "1.0.0 1.2.3",
        "pysodium": "0.7.14 0.7.15 0.7.17 0.7.19",
        "pysrt": "1.0.1 1.1.2",
        "pystache": "0.6.7 0.6.8",
        "pysubs2": "1.7.3 1.8.0",
        "pyte": "0.8.1 0.8.2",
        "python_barcode": "0.13.1 0.14.0 0.15.1 0.16.1",
        "python_bitcoinlib": "0.11.0 0.12.0 0.12.2",
        "python_hostlist": "1.18 2.3.0",
        "python_interface": "1.4.0 1.5.3 1.5.5 1.6.1",
        "python_iso639": "2025.1.27 2025.2.8 2025.2.18 2026.7.23",
        "python_json_logger": "4.0.0 4.2.0",
        "python_mimeparse": "1.6.0 2.0.0",
        "python_minifier": "3.1.1 3.2.0 3.3.0 3.4.0",
        "python_multipart": "0.0.9 0.0.20 0.0.26",
        "pytokens": "0.4.0 0.4.1",
        "pytoml": "0.1.13 0.1.19 0.1.21",
        "pyvcd": "0.5.0 0.5.2",
        "qemu_qmp": "0.0.3 0.0.6",
        "queuelib": "1.5.0 1.8.0 1.10.0",
        "repoze_lru": "0.7 0.8",
        "requirements_parser": "0.7.0 0.13.1",
        "retry": "0.8.1 0.9.2",
        "rfc3986": "1.3.2 1.5.0 2.0.0",
        "rfc8785": "0.0.3 0.1.4",
        "rounders": "0.1.0 0.2.0",
        "rstr": "3.0.0 3.2.2 4.0.1",
        "sanitize_filename": "1.2.0 1.3.0",
        "schedule": "1.1.0 1.2.2",
        "schema": "0.7.5 0.7.7",
        "semantic_version": "2.6.0 2.8.2 2.10.0",
        "semver": "2.9.0 2.13.0 3.0.4",
        "sensai_utils": "1.3.0 1.4.0 1.5.0 1.6.0",
        "serpent": "1.30.2 1.43",
        "shellingham": "1.5.0.post1 1.5.4",
        "shortuuid": "1.0.9 1.0.13",
        "simpleeval": "0.9.11 0.9.13 1.0.3",
        "simpy": "4.1.0 4.1.2",
        "singledispatch": "3.7.0 4.1.2",
        "six": "1.13.0 1.17.0",
        "smbus2": "0.2.3 0.5.0 0.6.1",
        "snowflake_id": "0.0.5 1.0.2",
        "socksio": "0.1.1 0.2.0 1.0.0",
        "sqlparams": "4.0.0 5.1.0 6.0.1 6.2.0",
        "sqlparse": "0.4.2 0.4.4 0.5.3",
        "squarify": "0.3.0 0.4.5",
        "sshconf": "0.1.2 0.2.6 0.2.7",
        "sshkeyboard": "2.2.0 2.3.1",
        "sshuttle": "1.2.0 1.3.2 2.0.0",
        "stdlib_list": "0.8.0 0.12.0",
        "strenum": "0.4.15 0.5.0",
        "syllapy": "0.7.2 0.8.0",
        "tabulate": "0.8.10 0.9.0",
        "tag_expressions": "1.0.0 2.0.1",
        "tap_py": "2.6.2 3.1 3.2.1",
        "tblib": "3.1.0 3.2.2",
        "tcolorpy": "0.0.9 0.1.7",
        "tenacity": "8.2.3 9.1.2",
        "testpath": "0.1 0.3.1 0.4.4 0.6.0",
        "tgscheduler": "1.6.3 1.7.0",
        "tinycss2": "1.1.1 1.3.0",
        "tinydb": "4.3.0 4.8.2",
        "tomlkit": "0.11.8 0.12.5 0.13.3",
        "toolz": "0.10.0 0.12.0 1.0.0",
        "transliterate": "1.9 1.10 1.10.2",
        "treelib": "1.7.0 1.7.1",
        "typing_inspect": "0.7.1 0.9.0",
        "typing_inspection": "0.3.1 0.4.0 0.4.2 0.4.5",
        "u_msgpack_python": "2.8.0 2.9.0",
        "ua_generator": "2.0.26 2.1.2 2.1.9",
        "ubiquerg": "0.8.1 0.8.2 0.9.0 0.9.3",
        "unidecode": "1.3.6 1.4.0",
        "unidiff": "1.0.0 1.0.1",
        "unittest_xml_reporting": "3.2.0 4.0.0",
        "uritemplate": "3.0.1 4.1.1 4.2.0",
        "uritools": "7.0.1 7.0.3",
        "urlobject": "2.3.4 3.0.0",
        "utm": "0.4.2 0.5.0 0.7.0 0.9.0",
        "uuid6": "2022.6.25 2025.0.1",
        "validators": "0.22.0 0.28.0 0.34.0",
        "venusian": "0.9 1.0 2.1.0",
        "vici": "5.5.3 5.9.9 6.0.1 6.0.3",
        "voluptuous": "0.13.1 0.14.2 0.15.2",
        "w3lib": "1.22.0 2.1.2 2.3.1",
        "waiter": "1.1 1.5.1 1.6",
        "webcolors": "1.13 24.11.1",
        "webencodings": "0.5.1 0.6.1",
        "webvtt_py": "0.5.0 0.5.1",
        "whatthepatch": "1.0.3 1.0.7",
        "wheel_filename": "2.0.0 2.1.0",
        "wirerope": "0.4.2 1.0.0",
        "wsproto": "0.15.0 1.0.0 1.2.0",
        "xlwt": "1.0.0 1.3.0",
        "xmljson": "0.1.9 0.2.1",
        "xmltodict": "0.13.0 0.14.2 1.0.2",
        "xmod": "1.7.2 1.10.0",
        "yattag": "1.15.1 1.16.1",
        "zipstream_ng": "1.6.0 1.7.0 1.8.0 1.9.0",
        "zope_contenttype": "3.5.2 4.0.1 4.2.0 6.0",
        "zss": "1.1 1.1.4 1.2.0",
    }
)
#: Chosen before mutweb was run on any of them, by the rule in docs/comments.md.
HELD_OUT = _between(
    {
        "graphyte": "1.4 1.7.1",
        "in_n_out": "0.1.9 0.2.1",
        "musicbrainzngs": "0.6 0.7.1",
        "zope_sequencesort": "4.0.0 4.0.1 4.1.2 6.0",
        "optionaldict": "0.1.1 0.1.2",
        "pyfunceble_process_manager": "1.0.6 1.0.7 1.0.8 1.0.11",
        "kml2geojson": "5.0.1 5.1.1",
        "python_ranges": "1.1.1 1.2.4",
        "py3rijndael": "0.2.0 0.3.3",
        "observable": "0.3.2 1.0.3",
        "silpa_common": "0.2 0.3",
        "nocasedict": "1.1.2 2.0.4 2.1.0 2.2.1",
        "pymodbustcp": "0.2.2 0.3.1",
        "xunitparser": "1.3.0 1.3.4",
        "rebulk": "4.2.2 4.3.0 5.0.0 6.0.1",
        "pysdl2_dll": "2.28.4 2.32.10",
        "tacacs_plus": "1.0 2.6",
        "ligotimegps": "1.0 2.0.1 2.1.0",
        "prosemirror": "0.6.0 0.6.1",
        "awsiotpythonsdk": "1.4.9 1.5.2 1.5.5 1.6.2",
        "metar_taf_parser_mivek": "1.12.0 1.13.1",
        "mgzip": "0.2.1 0.2.4 0.2.5",
        "feedgenerator": "1.5 1.9.2 2.1.0",
        "unicode_rbnf": "2.0.0 2.3.0 2.4.0 2.4.1",
        "evalidate": "2.0.5 2.1.4 2.1.7 2.2.0",
        "disklru": "2.0.0 2.0.1 2.0.2 2.0.4",
        "pymaybe": "0.1.0 0.1.4 0.1.6",
        "fuzzyfinder": "2.2.0 2.3.0",
        "phoebusgen": "2.8.0 3.0.0 3.2.0",
        "json_timeseries": "0.1.2 0.1.4 0.1.6 0.1.7",
        "data_to_xml": "1.0.9 1.0.14",
        "dronecan": "1.0.22 1.0.25 1.0.26 1.0.27",
        "pyicumessageformat": "0.1.1 0.3.0 1.0.0",
        "annexremote": "1.6.0 1.6.6",
        "fysom": "2.1.4 2.1.6",
        "aiosql": "12.2 13.4 14.1 15.0",
        "pygmars": "0.8.0 0.8.1 0.9.0 1.0.0",
        "para": "0.0.5 0.0.8",
        "gemfileparser2": "0.9.2 0.9.3 0.9.4",
        "engineering_notation": "0.12.0 0.13.3",
        "python_osc": "1.9.3 1.10.0 1.10.2",
        "dijkstar": "2.4.0 2.6.0",
        "pmtiles": "3.3.0 3.4.1 3.6.0 3.8.1",
        "matrix_common": "1.0.0 1.1.0 1.2.1 1.3.0",
        "randmac": "0.1 0.2.0",
        "friendlywords": "1.1.3 1.2.0 1.3.0",
        "pykka": "4.4.2 4.5.0",
        "alembic_git_revisions": "7 8 10 13",
        "azurefunctions_extensions_base": "1.1.0 1.2.0",
        "graphql_utils": "0.1 0.2 0.4",
        "mongoquery": "1.3.6 1.4.3",
        "dotted_dict": "1.1.3 2.0.0",
        "braq": "0.0.7 0.0.11 0.0.12",
        "certificates": "2.2.0 2.3.4",
        "dbt_score": "0.14.1 0.15.0 0.16.0 0.19.0",
        "paradict": "0.0.12 0.0.13 0.0.16",
        "profilehooks": "1.11.2 1.13.0",
        "python_sql": "1.4.3 1.5.1 1.7.0 1.8.1",
        "click_pathlib": "2019.12.28.7 2020.3.13.0",
        "pyjsonpatch": "0.1.2 0.1.3",
        "commented_configparser": "1.0.0 2.2.0 3.1.1",
        "flake8_implicit_str_concat": "0.0.0.post0 0.6.0 0.7.0",
        "json_with_comments": "1.2.6 1.2.7 1.2.10 1.3.0",
        "setoptconf": "0.1.0 0.3.0",
        "interval_search": "0.1.2 0.2.0 0.3.1 0.5.2",
        "yamlable": "1.0.4 1.1.1",
        "xpinyin": "0.6.0 0.7.7",
        "uuid_extension": "0.0.0 0.0.3 0.2.0",
        "aionotify": "0.2.0 0.3.1",
        "cgroupspy": "0.1.6 0.2.3",
        "setuptools_dso": "2.8 2.10 2.11 2.12.4",
        "edtf": "5.0.0 5.0.2",
        "yapsy": "1.11.223 1.12.0 1.12.1 1.12.2",
        "abstractcp": "0.9.1 1.0.0",
    }
)
