"""Exports and uploads, of a real run."""

import csv
import io
import json

import jsonschema
import pytest

from mutweb.accounts import tokens
from mutweb.runs.models import Run
from mutweb_contract.findings import Finding, Status
from tests.engine.harness import Sample
from tests.service.builders import finished_run, mutant
from tests.service.published import npm_file

SCHEMAS = {
    "stryker": ("mutation-testing-report-schema", "3.9.0", "src/mutation-testing-report-schema.json"),
    "sarif": ("@microsoft/jest-sarif", "1.0.0-beta.0", "lib/schemas/sarif-2.1.0-rtm.5.json"),
}
CODE = 'def fee(n):\n    return ("😀", 0) if n >= 5 else ("{x}", n)\n\n\ndef unused(n):\n    return n + 1\n'


def valid(name, content):
    jsonschema.validate(document := json.loads(content), json.loads(npm_file(*SCHEMAS[name])))
    return document


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    sample = Sample(folder / "shop", None).write("a shop/fees.py", CODE.replace("\n", "\r\n"))
    test = "import sys\nsys.path.append('a shop')\nfrom fees import fee\ndef test(): assert fee(9)[1] == 0\n"
    sample.write("CODEOWNERS", "* @a\n").write("test_fees.py", test).commit()
    files = {name: folder / name for name in ("json", "stryker", "sarif", "csv", "html")}
    done = sample.command("--all", *(f"--{name}={file}" for name, file in files.items()))
    assert done.returncode == 0, done.stderr
    return {name: file.read_bytes() for name, file in files.items()} | {"sample": sample}


@pytest.fixture
def upload(api, project):
    def send(body):
        content = body if isinstance(body, bytes) else json.dumps(body)
        return api.post(f"/api/v1/projects/{project.pk}/uploads/", content, content_type="application/json")

    return send


def test_strykers_locations_give_each_mutant_back(written):
    findings = {each["id"]: each for each in json.loads(written["json"])["findings"]}
    [file] = valid("stryker", written["stryker"])["files"].values()
    assert {each["id"] for each in file["mutants"]} == findings.keys()
    for each in file["mutants"]:
        start, end = each["location"]["start"], each["location"]["end"]
        units = file["source"].split("\n")[start["line"] - 1].encode("utf-16-le")
        before, after = units[: 2 * start["column"] - 2], units[2 * end["column"] - 2 :]
        assert (
            before.decode("utf-16-le") + each["replacement"] + after.decode("utf-16-le")
            == findings[each["id"]]["mutated"]
        )


def test_sarif_holds_the_gaps(written):
    results = valid("sarif", written["sarif"])["runs"][0]["results"]
    assert {each["properties"]["status"] for each in results} == {"survived", "no_coverage"}
    assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20shop/fees.py"


def test_the_page_filters_and_loads_nothing(written, browser):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(written["html"].decode())
    assert page.locator('[data-status="killed"]:visible').count() == 0
    page.get_by_label("Killed").check()
    assert page.locator('[data-status="killed"]:visible').count() > 0
    assert requests == []


def test_an_upload_is_scored_and_exported_like_the_original(written, upload, api, team):
    report = json.loads(written["json"])
    sent = report | {"scores": {"test_strength": 100}, "sources": {"a shop/fees.py": CODE}}
    run = upload(b"\xef\xbb\xbf" + json.dumps(sent, indent=2).replace("\n", "\r\n").encode()).json()
    assert (run["state"], run["trigger"], run["head"], run["scores"]) == (
        "done",
        "upload",
        "main",
        report["scores"],
    )
    assert api.get(f"/api/v1/teams/{team.pk}/scores/").json()["projects"][0]["run"] == run["id"]
    for name in ("stryker", "sarif", "csv"):
        assert api.get(f"/api/v1/runs/{run['id']}/exports/{name}/").content == written[name]


def test_the_upload_command(written, live_server, member, project, tmp_path):
    (tmp_path / "report.json").write_bytes(written["json"])
    sample, address = written["sample"], f"{live_server.url}{project.get_absolute_url()}"
    refused = sample.mutweb("upload", tmp_path / "report.json", address, MUTWEB_TOKEN="wrong")
    assert (refused.returncode, "401" in refused.stderr) == (2, True)
    token = tokens.issue(member, "CI", scope="ci")
    done = sample.mutweb("upload", tmp_path / "report.json", address, "--branch=trunk", MUTWEB_TOKEN=token)
    run = project.runs.get()
    assert (done.stdout.strip(), run.head) == (live_server.url + run.get_absolute_url(), "trunk")
    assert "def unused" in run.files.get(path="a shop/fees.py").source
    assert run.breakdown.owners == {"a shop/fees.py": ["@a"]}


def test_a_part_of_the_project_cannot_pass_for_the_whole(upload):
    def send(path, **revision):
        return upload(
            {"version": 1, "findings": [mutant(path=path).to_json()], "revision": revision}
        ).status_code

    assert [send("a/x.py", folder="a"), send("a/x.py", folder="a"), send("b/x.py", folder="b")] == [
        201,
        201,
        409,
    ]
    assert [send("a/x.py", partial=True), send("a/x.py", partial=True, base="main")] == [400, 201]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"status": "fine"}, "findings.0.status"),
        ({"line": 2**40}, "lines must be"),
        ({"id": "x" * 65}, "too long"),
        ({"evidence": [{"type": "diff", "before": 1}]}, "before"),
        ({"evidence": [{"type": "../base"}]}, "type"),
        ({"analysis": "model"}, "killed_classes"),
        ({"suggested_test": "x", "suggested_path": "../x.py\n"}, "suggested_path"),
    ],
)
def test_a_damaged_upload_is_explained_and_stores_nothing(change, said, upload):
    answer = upload({"version": 1, "findings": [mutant().to_json() | change]})
    assert (answer.status_code, Run.objects.count()) == (400, 0)
    assert said in answer.json()["detail"]


@pytest.mark.parametrize(
    "body", [b"", b"\xff\xfe", b"[" * 100_000, b'{"version": 2, "findings": []}'], ids=len
)
def test_what_is_no_report_is_refused(body, upload):
    assert "mutweb run --json" in upload(body).json()["detail"]


def test_every_status_and_analysis_exports_and_cells_stay_text(project, api):
    found = [mutant(line, status, reason="=1+1") for line, status in enumerate(Status, 1)]
    found.append(
        Finding("a", "relations", "new", Status.VIOLATED, reason="@all", path="-a.py", commented=True)
    )
    found.append(Finding("b", "data", "new", Status.VIOLATED, reason=" +1", model="=net"))
    run = finished_run(project, found)
    exported = {name: api.get(f"/api/v1/runs/{run.pk}/exports/{name}/").content for name in (*SCHEMAS, "csv")}
    assert len(valid("stryker", exported["stryker"])["files"]["shop.py"]["mutants"]) == len(Status)
    assert len(valid("sarif", exported["sarif"])["runs"][0]["results"]) == 5
    rows = list(csv.reader(io.StringIO(exported["csv"].decode("utf-8-sig"))))
    assert len(rows) == len(found) + 1
    assert [cell for row in rows for cell in row if cell.lstrip()[:1] in tuple("=+-@")] == []
