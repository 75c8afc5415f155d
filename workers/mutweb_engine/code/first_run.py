"""The first, traced run, repeated after each repair that the project turns out to need."""

import re
from collections.abc import Sequence

from mutweb_contract.messages import Trial, TrialResult
from mutweb_engine.code import setup_checks
from mutweb_engine.code.clean_run import clean_run, failures
from mutweb_engine.code.job import Job, Suite
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.runner import RunnerLost

# unittest finds tests.py and testfoo.py, which pytest passes over.
_UNITTEST_FILES = ["-o", "python_files=test*.py"]
_REWRITE_ASSERTIONS = "--assert=rewrite"
_MANAGE_PY_SETTINGS = re.compile(rb"""DJANGO_SETTINGS_MODULE['"]\s*,\s*['"]([\w.]+)""")


def first_run(job: Job, sources: Sequence[str]) -> TrialResult:
    suite = job.suite
    while True:
        job.start("fresh")
        if not suite.one_session_at_a_time:
            job.start("swap")
        try:
            traced = clean_run(job, "fresh", direct=True, trace=sources)
        except CouldNotMeasure as error:
            if not _set_up_django(suite, error.output):
                if suite.one_session_at_a_time:
                    raise
                # Perhaps the session that is warming up beside this one took its port or its lock.
                suite.one_session_at_a_time = True
        else:
            repaired = (
                _set_up_django(suite, "".join(failures(traced).values()))
                or _look_for_unittest_files(suite, traced)
                or setup_checks.put_copy_first(suite.lab, traced, sources)
                or _rewrite_assertions(suite, traced)
            )
            if not repaired:
                if not suite.one_session_at_a_time and _sessions_collide(job, traced):
                    suite.one_session_at_a_time = True
                    job.close(wait=True)
                return traced
        job.close(wait=True)


def _look_for_unittest_files(suite: Suite, traced: TrialResult) -> bool:
    if traced.survey and traced.survey.tests:
        return False
    if _UNITTEST_FILES[1] in suite.pytest_args:
        next_step = 'Add some, or say where they are in [tool.mutweb], as in pytest_args = ["checks/"].'
        if suite.lab.project.settings.models:
            next_step += ' To analyse only the models, set exclude = ["*.py"] there.'
        raise CouldNotMeasure("pytest found no tests.", next_step)
    suite.pytest_args += _UNITTEST_FILES
    return True


def _set_up_django(suite: Suite, output: str) -> bool:
    """A project that tests with `manage.py test` names its settings there only."""
    if "DJANGO_SETTINGS_MODULE" in suite.lab.variables or not setup_checks.lacks_django(output):
        return False
    found = _MANAGE_PY_SETTINGS.search(suite.read("manage.py"))
    if found:
        suite.lab.variables["DJANGO_SETTINGS_MODULE"] = found[1].decode()
        suite.pytest_args += _UNITTEST_FILES
    return bool(found)


def _rewrite_assertions(suite: Suite, traced: TrialResult) -> bool:
    """Rewriting is off for speed, but a test of an assertion helper may read the rewritten message."""
    names = {test.partition("::")[0] for test in failures(traced)}
    readers = (re.search(rb"AssertionError|pytester", suite.read(name)) for name in names)
    if _REWRITE_ASSERTIONS in suite.pytest_args or not any(readers):
        return False
    suite.pytest_args.append(_REWRITE_ASSERTIONS)
    return True


def _sessions_collide(job: Job, traced: TrialResult) -> bool:
    """Whether pytest fails to start while another pytest is paused, as when conftest.py binds a port."""
    collection = traced.steps[0].trace
    if not (collection and collection.outside):
        return False
    try:
        job.ready("swap")
        beside = job.run("fresh", Trial([], [], {}, job.suite.lab.project.settings.test_timeout))
    except RunnerLost:
        return True
    return bool(failures(beside))
