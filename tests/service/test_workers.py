"""Real Celery workers, on Postgres and Redis."""

import threading

import redis
import requests
from playwright.sync_api import expect

from mutweb_worker import signals
from tests.service.chromium import open_signed_in
from tests.service.servers import PATIENCE_SECONDS, wait_for


def test_the_demo_reaches_its_page_through_both_queues(on_postgres, browser):
    server = on_postgres.serve("--demo", "--no-worker")
    url = server.printed(r"Review: +(\S+)")
    run = url.split("/")[-2]
    page = open_signed_in(browser, url, "admin", server.printed(r"Password: (\S+)"))
    expect(page.get_by_text("waiting for a worker")).to_be_visible()

    history = on_postgres.call("GET", "projects/1/runs/?scope=project")["results"]
    assert len(history) == 6
    # The two oldest commits have no model, so they make a trend quickly.
    for each in history[:-2]:
        on_postgres.call("POST", f"runs/{each['id']}/cancel/")
    on_postgres.start("worker", "--queue", "cpu")
    wait_for(
        lambda: (
            {on_postgres.jobs(run).get(name, {}).get("state") for name in ("code", "data")}
            <= {"done", "failed"}
        ),
        "the shards of the cpu queue",
    )
    assert {name: (job["queue"], job["state"]) for name, job in on_postgres.jobs(run).items()} == {
        "prepare": ("cpu", "done"),
        "code": ("cpu", "done"),
        "model": ("gpu", "queued"),
        "training": ("gpu", "queued"),
        "relations": ("gpu", "queued"),
        "differential": ("gpu", "queued"),
        "data": ("cpu", "done"),
    }
    expect(page.get_by_text("mutweb worker --queue gpu")).to_have_count(4)

    on_postgres.start("worker", "--queue", "gpu")
    report = on_postgres.report(run)
    comments = [each for each in report["findings"] if each["commented"]]
    assert {each["analysis"] for each in comments} == {"code", "model", "training", "relations"}
    [broken] = [each for each in comments if each["analysis"] == "relations"]
    assert (broken["operator"], broken["measures"]["broken_by_change"]) == ("permute-labels", 1)
    assert broken["evidence"][0]["title"].startswith("Smallest example")
    assert None not in report["scores"].values()
    second, first = (on_postgres.report(each["id"])["scores"]["test_strength"] for each in history[-2:])
    trend = on_postgres.call("GET", "projects/1/scores/")["results"]
    assert [each["test_strength"] for each in trend] == [second, first]
    assert second > first
    expect(page.locator(".card")).to_have_count(len(comments), timeout=PATIENCE_SECONDS * 1000)
    for each in comments:
        expect(page.locator(f"#finding-{each['key']}")).to_contain_text(each["reason"] or "No test fails")


def test_with_the_broker_down_a_run_is_kept_and_health_says_so(on_postgres, redis_url, shop):
    on_postgres.serve("--no-worker")
    with redis.from_url(redis_url, retry=None) as broker:
        broker.shutdown(nosave=True)
    health = requests.get(f"{on_postgres.address}/healthz")
    assert (health.status_code, health.json()) == (503, {"database": True, "broker": False})
    run = on_postgres.submit(on_postgres.new_project(shop.path), head="main")
    assert on_postgres.jobs(run)["prepare"]["state"] == "queued"


def test_a_worker_says_that_it_is_there_before_it_tidies_up(monkeypatch):
    done, stopping = [], threading.Event()
    monkeypatch.setattr(signals, "stopping", stopping)
    monkeypatch.setattr(signals, "close_old_connections", stopping.set)
    for name in ("sweep", "discard_abandoned", "heartbeat.beat", "heartbeat.leave"):
        monkeypatch.setattr(f"mutweb_worker.signals.{name}", lambda name=name: done.append(name))
    signals._sweep_until_stopped()
    assert done == ["heartbeat.beat", "sweep", "discard_abandoned", "heartbeat.leave"]
