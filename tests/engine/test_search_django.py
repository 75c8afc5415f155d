"""The search in a Django project: its database, its clock, its test classes and pytest-django's fixtures."""

import re
import sqlite3
import subprocess
import sys
from datetime import date

from mutweb_engine.suggestions.patch import files_of
from tests.engine.harness import Sample
from tests.service import servers

SETTINGS = """\
SECRET_KEY = "unused"
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions", "shop"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
ROOT_URLCONF = "shop.urls"
DATABASES = {{"default": {database!r}, "logs": {{"ENGINE": "django.db.backends.sqlite3"}}}}
"""
FILES = {
    "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\npythonpath = .\n",
    "shop/__init__.py": "",
    "shop/admin.py": "from shop.models import Order\n",
    "shop/late.py": "from shop.models import Order\nOrder.objects.create()  # pragma: no mutate\n",
    "shop/models.py": """\
import uuid
from django.db import models
class Order(models.Model):
    code = models.UUIDField(default=uuid.uuid4)  # pragma: no mutate
    placed = models.DateTimeField(auto_now_add=True)  # pragma: no mutate
    total = models.IntegerField(default=0)  # pragma: no mutate
    is_urgent = models.BooleanField(default=False)  # pragma: no mutate
    def pay(self, amount):
        self.total += amount  # pragma: no mutate
        self.save()
    def days(self):
        return 1 if self.is_urgent else 3
""",
    "shop/urls.py": """\
from django.http import JsonResponse
from django.urls import path
from shop.models import Order
def count(request):
    orders = Order.objects.all()  # pragma: no mutate
    if request.user.is_staff and request.GET.get("urgent"):
        orders = orders.filter(is_urgent=True)
    return JsonResponse({"orders": orders.count()})  # pragma: no mutate
def hello(request):
    word = "Hi".upper()
    return JsonResponse({"word": word})  # pragma: no mutate
urlpatterns = [path("count/", count), path("hello/", hello)]  # pragma: no mutate
""",
    "shop/acts.py": """\
from datetime import date, time
from django import forms
from django.core.cache import cache
from django.db.models.functions import Now
from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone, translation
from django.utils.crypto import get_random_string
from shop.models import Order
SALE = date.fromordinal(SALE_DAY)  # pragma: no mutate
HOLIDAYS = {"de": {SALE}}  # pragma: no mutate
class Coupon(forms.Form):
    note = forms.CharField(required=False)
def fee():
    return 0 if getattr(settings, "SHIPS_FREE", False) else 5
def remind(name):
    send_mail(name, "Pay.", None, ["a@example.org"])
def is_stale(order):
    return not (timezone.now() - order.placed).days
def is_open():
    return not timezone.now().weekday() - 9
def is_lucky():
    return not get_random_string(9).count("a") - 99
def is_lunchtime():
    return not "12" <= timezone.localtime().isoformat()[11:13] < "14"
def is_down():
    return not time(3, 1) <= timezone.localtime().time() < time(3, 2)
def is_a_holiday():
    return not HOLIDAYS["de"] & {timezone.localdate()}
def log(total):
    Order.objects.using("logs").create(total=total)
def is_on_sale():
    return not SALE <= timezone.now().date() <= SALE
def is_early():
    return not Order.objects.annotate(now=Now()).filter(now__lt="2999-01-01 00:00Z").count()
def wins(order):
    return not order.code.int % 5
def close(size):
    cache.set("closed", True)  # pragma: no mutate
    translation.activate("de")  # pragma: no mutate
    return -size
def is_a_workday():
    return not timezone.datetime.today().weekday() - 9
def link(order):
    return -order.pk
""",
    "tests/test_shop.py": """\
import pytest
from django.test import TestCase, override_settings
from shop import acts, admin
from shop.models import Order
@override_settings(SHIPS_FREE=False)
class Orders(TestCase):
    @classmethod
    def setUpTestData(cls):
        cls.order = Order.objects.create()
    def test_pay(self):
        self.order.pay(2)
        self.assertEqual((self.order.total, self.order.days()), (2, 3))
    def test_others(self):
        self.assertEqual(acts.fee(), 5)
        acts.Coupon()
    def test_remind(self): acts.remind("Ann")
    def test_stale(self): acts.is_stale(self.order)
    def test_open(self): acts.is_open()
    def test_lucky(self): acts.is_lucky()
    def test_lunch(self): acts.is_lunchtime()
    def test_down(self): acts.is_down()
    def test_holiday(self): acts.is_a_holiday()
    def test_sale(self): acts.is_on_sale()
    def test_early(self): acts.is_early()
    def test_wins(self): acts.wins(self.order)
    def test_close(self): acts.close(0)
    def test_late(self): from shop import late; acts.fee()
    def test_workday(self): acts.is_a_workday()
    def test_link(self): acts.link(self.order)
@pytest.mark.django_db(databases=["default", "logs"])
def test_log(): acts.log(2)
def test_hello(client): assert client.get("/hello/").status_code == 200
def test_count(admin_client):
    Order.objects.create()
    assert admin_client.get("/count/").json() == {"orders": 1}
    admin_client.get("/count/", {"urgent": "1"})
""",
}
#: A part of the original line, the mutated line, and parts of its test.
EXPOSED = {
    "a row": ("self.save", "pass", ["@pytest.mark.django_db", " Order.objects."]),
    "a field": ("", "return 3", ["from shop.models import Order", "is_urgent=True"]),
    "a request": ("", "orders = orders.filter(is_urgent=False)", ["force_login(", "'/count/'", "'urgent'"]),
    "a response that is not kept": ("", 'word = "Hi".lower()', ["get('/hello/')", "'HI'"]),
    "another database": (
        'using("logs")',
        "pass",
        ["databases=['default', 'logs']", "Order.objects.using('logs')"],
    ),
    "a form": ("", "note = forms.CharField(required=True)", ["Coupon("]),
    "a setting": ("", "return 5", ["with override_settings(SHIPS_FREE=True):"]),
    "a mail": ("send_mail", "pass", ["from django.core import mail", "mail.outbox"]),
    "what stays": ("", "return size", ["addfinalizer(caches['default'].clear)", "translation.deactivate"]),
    "an age": ("", "return (timezone.now() - order.placed).days", ["is_stale("]),
}
REFUSED = {
    "the date": ("return timezone.now().weekday() - 9", "clock"),
    "the hour": ('return "12" <= timezone.localtime().isoformat()[11:13] < "14"', "flaky"),
    "a minute a day": ("return time(3, 1) <= timezone.localtime().time() < time(3, 2)", "clock"),
    "a day in a table": ('return HOLIDAYS["de"] & {timezone.localdate()}', "clock"),
    "a coming day": ("return SALE <= timezone.now().date() <= SALE", "clock"),
    "the database's clock": (
        'return Order.objects.annotate(now=Now()).filter(now__lt="2999-01-01 00:00Z").count()',
        "clock",
    ),
    "a default's draw": ("return order.code.int % 5", "flaky"),
    "Django's name for datetime": ("return timezone.datetime.today().weekday() - 9", "clock"),
    "chance": ('return get_random_string(9).count("a") - 99', "chance"),
}
AN_ID = "return order.pk"


def searched(folder, database, chosen, seconds):
    sample = Sample(folder / "project", None).with_plugins()
    for path, text in {**FILES, "settings.py": SETTINGS.format(database=database)}.items():
        sample.write(path, text.replace("SALE_DAY", str(date.today().toordinal() + 400)))
    return sample.search([(mutated, original) for original, mutated in chosen], seconds)


def in_files(folder):
    cache = {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": str(folder)}
    return f"CACHES = {{'default': {cache!r}}}\n"


def on_sqlite(folder):
    with sqlite3.connect(file := folder / "real.sqlite3") as connection:
        connection.execute("CREATE TABLE shop_order (id INTEGER PRIMARY KEY, code, placed, total, is_urgent)")
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(file)}


def test_the_tests_use_django_as_its_users_do_and_the_real_database_stays_as_it_was(tmp_path):
    database = on_sqlite(tmp_path)
    before = (tmp_path / "real.sqlite3").read_bytes()
    shop = searched(tmp_path, database, [each[:2] for each in EXPOSED.values()], 120)

    for name, (original, mutated, parts) in EXPOSED.items():
        finding = shop.find(mutated, original)
        test = (finding.suggested_test or finding.unsuggested or finding.status).replace('"', "'")
        assert all(part in test for part in parts), (name, test)
    assert "django_db" not in shop.find("return 5").suggested_test
    assert (tmp_path / "real.sqlite3").read_bytes() == before

    for path, text in (files := files_of(shop.report.findings)).items():
        shop.write(path, text)
    command = [sys.executable, "-m", "pytest", "-q", *files]
    done = subprocess.run(command, cwd=shop.folder, env=shop.environment, capture_output=True, text=True)
    assert f"{len(EXPOSED)} passed" in done.stdout

    (kept := tmp_path / "cache" / "kept.djcache").parent.mkdir()
    kept.touch()
    shop.write("settings.py", SETTINGS.format(database=database) + in_files(kept.parent))
    done = subprocess.run(command, cwd=shop.folder, env=shop.environment, capture_output=True, text=True)
    assert "1 skipped" in done.stdout and kept.exists()


def test_what_depends_on_the_calendar_or_on_a_draw_gives_no_test(tmp_path):
    shop = searched(tmp_path, on_sqlite(tmp_path), [("", line) for line, _ in REFUSED.values()], 2)
    for line, word in REFUSED.values():
        assert word in (shop.find(line).unsuggested or ""), shop.find(line).suggested_test


def test_on_postgres_a_test_is_found_and_none_holds_a_rows_id(tmp_path):
    with servers.postgres() as server:
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres"}
        database |= {"HOST": "127.0.0.1", "PORT": server.port, "PASSWORD": server.password}
        shop = searched(tmp_path, database, [EXPOSED["a row"][:2], ("", AN_ID)], 4)
    assert "Order.objects" in shop.find("pass", "self.save").suggested_test
    with_an_id = shop.find(AN_ID)
    assert with_an_id.measures["inputs_tried"]
    # Without the search's own ids, only the run beside the other tests would stop it.
    assert not re.search("== -1$|TypeError|get along", with_an_id.suggested_test or with_an_id.unsuggested)


def test_a_cache_that_only_an_override_keeps_in_memory_is_not_cleared_for_real(sample, tmp_path):
    (kept := tmp_path / "cache" / "kept.djcache").parent.mkdir()
    kept.touch()
    project = sample().with_plugins().write("pytest.ini", FILES["pytest.ini"])
    project.write("settings.py", in_files(kept.parent))
    project.write(
        "acts.py",
        "from django.core.cache import cache\n"
        "def close(size):\n    cache.set('closed', True)  # pragma: no mutate\n    return -size\n",
    )
    project.write(
        "test_acts.py",
        "import acts\ndef test(settings):\n"
        "    settings.CACHES = {'default': {'BACKEND': 'django.core.cache.backends.locmem.LocMemCache'}}\n"
        "    assert acts.close(0) == 0\n",
    )
    finding = project.found("return size", seconds=2)
    assert "writes files" in finding.unsuggested and list(kept.parent.iterdir()) == [kept]


def test_without_the_plugin_a_test_keeps_what_stops_its_mail(sample, tmp_path):
    backends, sent = "django.core.mail.backends", tmp_path / "sent"
    real = {"EMAIL_BACKEND": f"{backends}.filebased.EmailBackend", "EMAIL_FILE_PATH": str(sent)}
    project = sample().write(
        "conftest.py",
        f"import django, django.conf\ndjango.conf.settings.configure(**{real})\ndjango.setup()\n",
    )
    project.write(
        "acts.py",
        "from django.core.mail import send_mail\ndef remind(days):\n"
        "    send_mail('Pay.', 'Now.', None, ['a@example.org'])  # pragma: no mutate\n    return -days\n",
    )
    project.write(
        "test_acts.py",
        "import acts\nfrom django.test import override_settings\n"
        f"@override_settings(EMAIL_BACKEND='{backends}.locmem.EmailBackend')\n"
        "def test(): assert acts.remind(0) == 0\n",
    )
    finding = project.found("return days")
    assert "with override_settings(EMAIL_BACKEND=" in finding.suggested_test and not sent.exists()


def test_plain_code_is_searched_where_just_one_file_of_tests_sets_django_up(sample):
    project = sample().write("acts.py", "def refund(n):\n    return -n\n")
    project.write("test_a.py", "import acts\ndef test(): assert acts.refund(0) == 0\n")
    project.write(
        "test_z.py",
        "import django, django.conf\ndjango.conf.settings.configure()\ndjango.setup()\ndef test(): pass\n",
    )
    finding = project.found("return n")
    assert "assert acts.refund(" in finding.suggested_test
