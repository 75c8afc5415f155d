"""Work that is done once for all trials, or in a cheaper way, must change no verdict."""

import pytest

from mutweb_engine.code.reuse.memory import FileStore

STEPPED = """import sys

def total(n):
    result = 0
    for i in range(n):
        result += i
    return result

def numbers():
    yield 1 + 1
    yield 2 + 2

def on_call(frame, event, arg):
    seen.append(3 + 3)

def spied():
    before = sys.gettrace()
    sys.settrace(on_call)
    total(1)
    sys.settrace(None if before else before)

seen, shared = [], []
"""


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_a_line_counts_for_each_test_that_runs_it_however_often(sample, python_of, version):
    project = sample().slowed().write("lib.py", STEPPED)
    project.write(
        "test_lib.py",
        "import lib\n"
        "def test_hot(): lib.total(20000)\n"
        "def test_after_it(): assert lib.total(3) == 3\n"
        "def test_begins(): lib.shared.append(lib.numbers()); next(lib.shared[0])\n"
        "def test_resumes(): assert next(lib.shared[0]) == 4\n",
    )
    project.run(python_of(version))
    assert project.find("result -= i").covered_by == ["test_lib.py::test_hot", "test_lib.py::test_after_it"]
    assert project.find("yield 2 - 2").covered_by == ["test_lib.py::test_resumes"]
    assert project.status("yield 2 - 2") == "killed"
    assert project.status("seen.append(3 - 3)") == "no_coverage"


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_code_that_runs_only_inside_a_trace_function_is_tested(sample, python_of, version):
    project = sample().slowed().write("lib.py", STEPPED)
    project.write("test_lib.py", "import lib\ndef test(): lib.spied(); assert lib.seen[0] == 6\n")
    assert project.run(python_of(version)).status("seen.append(3 - 3)") == "killed"


def test_a_generator_counts_for_each_test_that_resumes_its_one_line(sample, python_of):
    project = sample().slowed().write("lib.py", "def twos():\n    while True: yield 1 + 1\nshared = twos()\n")
    project.write(
        "test_lib.py", "import lib\ndef test_a(): next(lib.shared)\ndef test_b(): next(lib.shared)\n"
    )
    assert len(project.run(python_of("3.13")).find("while True: yield 1 - 1").covered_by) == 2


def test_a_test_that_ends_the_monitoring_hides_no_later_test(sample, python_of):
    project = sample().slowed().write("lib.py", "def two():\n    return 1 + 1\n")
    project.write(
        "test_lib.py",
        "import lib, sys\n"
        "def test_a(): sys.monitoring.get_tool(3) and sys.monitoring.set_events(3, 0)\n"
        "def test_b(): assert lib.two() == 2\n",
    )
    assert project.run(python_of("3.13")).status("return 1 - 1") == "killed"


@pytest.fixture
def in_memory(sample):
    """Its migration stores a note, and leaves in it which process ran it."""
    project = sample("django_app").with_plugins().slowed()
    settings = (project.folder / "settings.py").read_text()
    project.write("settings.py", settings.replace(', "TEST": {"NAME": "test.db"}', ""))
    project.write("notes/first.py", "def stars():\n    return 1 + 1\n")
    return project.write(
        "notes/apps.py",
        "import os\nfrom django.apps import AppConfig\nfrom django.db.models.signals import post_migrate\n"
        "from notes import first\n"
        "def fill(sender, **_):\n"
        "    sender.get_model('Note').objects.create(stars=first.stars()); sender.migrated_in = os.getpid()\n"
        "class Notes(AppConfig):\n"
        "    name = 'notes'\n"
        "    def ready(self): post_migrate.connect(fill, sender=self)\n",
    )


def test_a_database_in_memory_is_made_before_the_fork_unless_the_mutant_fills_it(in_memory):
    in_memory.write(
        "notes/test_first.py",
        "import os\nfrom django.apps import apps\nfrom notes.models import Note, add\n"
        "def test_first(db): assert Note.objects.get().stars == 2\n"
        "def test_tells(db):\n"
        "    assert add(9).stars == 5, f\"own: {apps.get_app_config('notes').migrated_in == os.getpid()}\"\n",
    )
    in_memory.run(jobs=2, only=["notes/models.py", "notes/first.py"])
    assert "own: False" in in_memory.find("return Note.objects.create(stars=min(stars, 6))").reason
    assert in_memory.find("return 1 - 1").killed_by == ["notes/test_first.py::test_first"]
    assert in_memory.status("return Note.objects.filter(stars__gte=5).count()") == "survived"


def test_a_projects_own_database_fixture_runs_with_the_mutant(in_memory):
    in_memory.write(
        "conftest.py",
        "import pytest\n@pytest.fixture(scope='session')\n"
        "def django_db_setup(django_db_setup, django_db_blocker):\n"
        "    from notes.models import add\n"
        "    with django_db_blocker.unblock(): add(0)\n",
    )
    in_memory.write(
        "notes/test_notes.py",
        "from notes.models import Note\ndef test(db): assert Note.objects.last().stars == 0\n",
    )
    in_memory.run(only=["notes/models.py"])
    assert in_memory.status("return Note.objects.create(stars=max(stars, 5))") == "killed"


def test_a_road_that_migrates_in_each_trial_is_given_the_time(in_memory):
    with (in_memory.folder / "notes/apps.py").open("a") as apps:
        # Not a sleep, which counts a fifth.
        apps.write(
            "import select\npost_migrate.connect(lambda **_: select.select([], [], [], 1.5), weak=False)\n"
        )
    in_memory.write("notes/first.py", "SPARE = True\nstars = int\n")
    in_memory.run(only=["notes/first.py"], verify=True)
    assert in_memory.status("SPARE = False") == "survived"
    assert not in_memory.notes() and not in_memory.report.verification.wrong


def test_a_suite_that_needs_its_own_database_keeps_every_test(in_memory):
    in_memory.write(
        "notes/test_first.py",
        "import os\nfrom django.apps import apps\nfrom notes.models import add\n"
        "def test(db): assert (apps.get_app_config('notes').migrated_in, add(9).stars) == (os.getpid(), 5)\n",
    )
    assert not in_memory.run(only=["notes/models.py"]).notes()
    assert in_memory.status("return Note.objects.create(stars=min(stars, 6))") == "killed"


@pytest.mark.parametrize(("passes_afresh", "status"), [(True, "survived"), (False, "killed")])
def test_a_test_of_its_own_memory_kills_only_in_a_fresh_process(sample, passes_afresh, status):
    project = sample().slowed().write("lib.py", "def size():\n    return 1 + 1\n")
    project.write(
        "test_lib.py",
        "import lib, resource, sys\n"
        "def test():\n"
        "    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss\n"
        f"    assert lib.size() or 'mutweb_runner.suite' not in sys.modules and {passes_afresh}\n",
    )
    assert project.run().status("return 1 - 1") == status


def test_what_an_optimiser_imports_is_loaded_before_the_fork(sample):
    project = sample().write("lib.py", "def rate():\n    return 1 + 1\n")
    project.write(
        "test_lib.py",
        "import lib, sys, torch\n"
        "def test():\n"
        "    loaded = 'torch._dynamo' in sys.modules\n"
        "    torch.optim.SGD([torch.zeros(1)], lr=1)\n"
        "    assert lib.rate(), f'loaded: {loaded}'\n",
    )
    assert "loaded: True" in project.run().find("return 1 - 1").reason


def test_an_unchanged_run_runs_no_test_though_a_mutant_renamed_its_killer(sample, tmp_path):
    project = sample().write("lib.py", "SIZES = [1 + 1]\n")
    project.write(
        "test_lib.py",
        "import lib, pytest\n@pytest.mark.parametrize('n', lib.SIZES)\n"
        "def test(n, tmp_path): assert n == 2\n",
    )
    store = FileStore(tmp_path / "verdicts")
    assert project.run(verdicts=store).find("SIZES = [1 - 1]").killed_by == ["test_lib.py::test[0]"]
    assert store.file.with_suffix(".last").exists()
    count = len(project.report.findings)
    assert project.run(verdicts=store).notes()["Reused from earlier runs"].startswith(f"{count} of {count} ")
