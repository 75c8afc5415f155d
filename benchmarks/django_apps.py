"""Reusable Django apps, each as one change. See docs/suggestions.md."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.changes import FOLDER, Change
from benchmarks.samples import BASE, Sample
from benchmarks.subjects import environment_with

_TEST_REQUIREMENTS = [
    *("pytest==8.3.5", "pytest-cov==7.1.0", "pytest-django==4.14.0", "pytest-mock==3.17.0", "django==5.2.20"),
    *("djangorestframework==3.18.3", "babel==2.19.0", "confusable-homoglyphs==3.3.1", "factory-boy==3.3.3"),
    *("freezegun==1.5.5", "jinja2==3.1.6", "lockfile==0.12.2", "mock==5.2.0", "openpyxl==3.1.5"),
    *("phonenumbers==9.0.46", "pillow==13.1.0", "python-dateutil==4.0.0", "pytz==2026.6", "six==1.17.0"),
    *("time-machine==3.6.0", "typing-extensions==4.16.0"),
]


def python_with_django() -> Path:
    return environment_with(_TEST_REQUIREMENTS, FOLDER / "venv-django")


@dataclass(frozen=True)
class App(Sample):
    #: Most name it only in tox.ini or in a script.
    settings_module: str = ""

    def _unpack(self, version: str) -> Path:
        folder = super()._unpack(version)
        options = ["python_files = test*.py", f"DJANGO_SETTINGS_MODULE = {self.settings_module}"]
        options += ["testpaths = tests"] if (folder / "tests").is_dir() else []
        (folder / "pytest.ini").write_text("\n".join(["[pytest]", *options, ""]))
        return folder


def _apps(table: str) -> list[Change]:
    rows = (line.split() for line in table.strip().splitlines())
    return [App(name, BASE, version, python_with_django, module) for name, version, module in rows]


DEVELOPMENT = _apps("""
    django_classy_tags 4.1.0 tests.settings
    django_fieldsignals 0.8.0 fieldsignals.tests.settings
    django_honeypot 1.3.0 test_settings
    django_js_asset 5.0.0 tests.testapp.settings
    django_ordered_model 3.7.4 tests.settings
    django_positions 0.6.0 examples.settings
    django_recurrence 1.15.1 tests.settings
    django_render_block 0.11 tests.settings
    django_sendfile2 0.7.2 django_sendfile.test_settings
    django_solo 2.8.0 solo.tests.settings
    django_widget_tweaks 1.7.0 tests.settings
    drf_excel 2.6.0 tests.settings
""")
HELD_OUT = _apps("""
    django_appconf 1.2.0 tests.test_settings
    django_csp 4.0 csp.tests.settings
    django_filter 26.2 tests.settings
    django_hosts 7.0.0 tests.settings
    django_mailer 2.3.2 tests.settings
    django_phonenumber_field 9.1.0 tests.settings
    django_recaptcha 4.1.0 django_recaptcha.tests.settings.coveralls_settings
    django_registration 5.2.1 tests.test_settings
    django_safedelete 1.5.0 safedelete.tests.settings
    django_simple_menu 2.1.4 simple_menu.test_settings
    django_typed_models 0.17.0 test_settings
    django_zen_queries 2.1.0 zen_queries.tests.settings
    jsonfield 3.2.0 tests.settings
""")
