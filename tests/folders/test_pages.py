import base64
import csv
import json
import re
import shutil
import signal
import socket
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import metaopt
from metaopt.training.study import StudyFile
from tests import helpers
from tests.folders.support import (
    COMMANDS,
    figures,
    interrupt_at_step,
    old_folder,
    started,
    study_of,
    trials_of,
    wait_until,
)

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# To another of the dashboard's pages, without loading its script again.
SWITCH = "url => { history.pushState({}, '', url); dispatchEvent(new PopStateEvent('popstate')) }"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(browser):
    """It fails the test on a console error, a dialog or a request to another host."""
    page, faults = browser.new_page(), []
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults


def table(folder, name):
    with (Path(folder) / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def served_json(url):
    with build_opener(ProxyHandler({})).open(url.replace("/dashboard/", "/api/")) as response:
        return json.load(response)


def served_trials(url):
    return served_json(url)["trials"]


@pytest.mark.parametrize("verb", COMMANDS)
def test_the_report_opens_alone_with_the_verdict_first(verb, unbroken, page, tmp_path):
    result = unbroken(verb)
    page.goto(Path(shutil.copy(Path(result["folder"]) / "report.html", tmp_path)).as_uri())
    assert page.locator("p").first.inner_text() == result["summary"]
    assert page.locator("#listing").inner_text().strip() == result["listing"].strip()
    assert page.locator("#command").inner_text() == result["command"]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4


def test_the_tables_agree_with_the_result(unbroken):
    result = unbroken("train")
    folder, contestants = result["folder"], [e for e in result["entries"] if e["seconds"]]
    curves = table(folder, "budgets")
    for at, entry in enumerate(contestants):
        curve = {int(row["budget"]): row for row in curves[6 * at : 6 * at + 6]}
        assert float(curve[200]["mean"]) == pytest.approx(entry["mean"])
        assert float(curve[12]["low"]) > float(curve[400]["high"]) >= float(curve[400]["shortfall"])
    leads = [float(row[result["baseline"]]) for row in table(folder, "differences")]
    assert np.mean(leads) == pytest.approx(result["mean"] - result["baseline_mean"])
    history = table(folder, "history")
    assert [int(row["generation"]) for row in history] == list(range(7))
    assert any(row["training lead"] != row["validation lead"] for row in history)


def charts_of(folder):
    page = (Path(folder) / "report.html").read_text("utf-8")
    return page, [base64.b64decode(each).decode() for each in re.findall(r"base64,([^\"]*)", page)]


def test_the_report_of_a_task_shows_successes_and_leads_of_one_sign(cli):
    Path("idle.rm").write_text('#: solver = "moses"\nNop\n')
    words = ["validate", "hill-climbing", "random-formula", "--against", "idle.rm", "--out", "out"]
    finished = cli(*words, "--set", "effort=0.01", "--jobs", 1, "--json")
    result, (page, charts) = finished.json, charts_of("out")
    own = result["entries"][0]
    shares = [float(row["share solved"]) for row in table("out", "budgets")[:6]]
    assert shares[0] < shares[4] == pytest.approx(own["solved"]) and own["solved"] > 0.2
    assert "share of runs solved" in charts[0]
    assert "Means are of the evaluations to a solution" in page
    assert f"It solves {own['solved']:.0%} of its runs" in page
    (verdict, _), leads = table("out", "verdicts"), table("out", "differences")
    lead = np.mean([float(row["idle.rm"]) for row in leads])
    assert 0 < float(verdict["lead low"]) < lead < float(verdict["lead high"])
    assert f">{float(verdict['lead low']):,.3g} to " in page
    wins = sum(float(row["idle.rm"]) > 0 for row in leads)
    assert "against idle.rm:" in charts[2] and f">{wins} wins" in charts[2]


@pytest.mark.parametrize("name", ["maxcut", "qubo"])
def test_the_dashboards_best_trial_is_the_tested_champion(name, cli):
    result = cli(*[name if word == "maxcut" else word for word in COMMANDS["train"]]).json
    with metaopt.dashboard(result["folder"]) as served:
        (best,) = served_json(served.url)["best_trials"]
    attributes = {each["key"]: each["value"] for each in best["user_attrs"]}
    assert (best["number"], attributes["listing"]) == (7, result["listing"])
    stored = json.loads(Path(result["folder"], "parameters.json").read_text())["parameters"]
    assert study_of(result["folder"]).best_params == stored


@pytest.mark.parametrize("method", ["POST", "DELETE"])
def test_renaming_or_deleting_the_study_is_harmless(method, unbroken, cli, monkeypatch):
    expected = unbroken("train")

    def meddle():
        with metaopt.dashboard("out") as served:
            url = served.url.replace("/dashboard/", "/api/") + "/rename" * (method == "POST")
            headers = {"Content-Type": "application/json"}
            request = Request(url, b'{"study_name": "mine"}', headers, method=method)
            build_opener(ProxyHandler({})).open(request).close()

    for step, act in ((2, meddle), (4, None)):
        interrupt_at_step(monkeypatch, step, act)
    assert cli(*COMMANDS["train"], "--out", "out").code == 130
    assert figures(cli(*COMMANDS["train"], "--out", "out").json) == figures(expected)
    assert trials_of("out") == trials_of(expected["folder"])
    assert study_of("out").study_name == ("mine" if method == "POST" else "generations")


@pytest.mark.parametrize("name", ["<script>alert(1)", "=1+1"])
def test_names_stay_text(name, page, cli, tmp_path):
    for file in list(helpers.write_knapsacks(tmp_path / name, 8).iterdir()):
        file.rename(file.with_name(name + file.name))
    operator = f"{name} $x^$.rm"
    Path(operator).write_text("PickAny 0\nFlip 0\n")
    words = ["validate", operator, name, "--against", "standard", "--budget", 100, "--out", "out"]
    result = cli(*words, "--set", "effort=0.003", "--jobs", 1, "--json").json
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.locator("h1").inner_text() == name
    assert page.locator("script").count() == 0
    assert page.get_by_role("cell", name=operator).first.is_visible()
    chart = base64.b64decode(page.locator("img").first.get_attribute("src").split(",")[1]).decode()
    assert f"{operator.replace('<', '&lt;').replace('>', '&gt;')}</text>" in chart
    cells = [
        cell
        for file in Path("out").glob("*.csv")
        for row in csv.reader(file.read_text().splitlines())
        for cell in row
        if name in cell
    ]
    assert len(cells) > 16
    assert not any(cell.startswith("=") for cell in cells)
    assert cli(*words, "--set", "effort=0.003", "--json").json == result


@pytest.mark.parametrize("verb", COMMANDS)
def test_the_dashboard_shows_its_plots_and_listings(verb, unbroken, page):
    folder = unbroken(verb)["folder"]
    listing = study_of(folder).trials[0].user_attrs["listing"]
    with metaopt.dashboard(folder) as served:
        page.goto(served.url)
        expect(page.locator("#plot-history .point").first).to_be_attached()
        expect(page.locator("#plot-history .ytitle")).to_contain_text(
            re.compile("cut weight|quality")
        )
        page.evaluate(SWITCH, f"{served.url}/smartSelection")
        expect(page.locator(".parcoords .y-axis").first).to_be_attached()
        page.evaluate(SWITCH, f"{served.url}/trials")
        expect(page.locator("pre").first).to_contain_text(listing)
        page.goto("about:blank")


def test_the_dashboard_opens_an_old_folder(tmp_path):
    with metaopt.dashboard(old_folder(tmp_path / "old")) as served:
        trials = served_trials(served.url)
        importances = served_json(f"{served.url}/param_importances")["param_importances"][0]
    assert [{each["key"] for each in one["user_attrs"]} for one in trials] == [
        {"listing", "baseline_mean"}
    ] * 4
    assert not importances  # it has no ablation to take them from


def test_several_folders_share_a_dashboard(unbroken, page, tmp_path, cli):
    for verb in COMMANDS:
        shutil.copytree(unbroken(verb)["folder"], tmp_path / "runs" / verb)
    with metaopt.dashboard(["runs", "runs/tune"]) as served:
        page.goto(served.url)
        for verb in COMMANDS:
            expect(page.get_by_text(f"maxcut in runs/{verb}")).to_be_visible()
        page.evaluate(SWITCH, f"{served.url}/compare-studies?ids=1,2")
        expect(page.locator(".scatterlayer .point").first).to_be_attached()
        page.evaluate(SWITCH, f"{served.url}/studies/1/trials")
        expect(page.locator("pre").first).to_be_visible()
        assert page.evaluate(OVERFLOW) <= 0
        page.goto("about:blank")
        trials = [served_trials(f"{served.url}/studies/{at}") for at in (1, 2)]
        deletion = Request(served.url.replace("/dashboard", "/api/studies/1"), method="DELETE")
        with pytest.raises(HTTPError):
            build_opener(ProxyHandler({})).open(deletion)
    assert list(map(len, trials)) == [8, 24]
    assert all(each["datetime_start"] < each["datetime_complete"] for each in trials[0])


def test_importances_are_the_ablations(cli):
    words = "tune", "knapsack", "--trials", 6, "--budget", 2000, "--set", "effort=0.05", "--jobs", 1
    folder = cli(*words, "--json").json["folder"]
    losses = {
        row["without"].partition(":")[0]: float(row["loss"])
        for row in table(folder, "ablation")
        if not row["without"].startswith("line")
    }
    with metaopt.dashboard(folder) as served:
        (shown,) = served_json(f"{served.url}/param_importances")["param_importances"]
    assert {each["name"] for each in shown} == losses.keys()
    assert shown[0]["name"] == max(losses, key=losses.get)


# For each solver: a class, a good operator, and options for short runs.
CONTESTS = {
    "ga": ("maxcut", "one-point", ("--budget", 300, "--cost", "evaluations")),
    "push": ("random-circuit", "terms", ("--budget", 300, "--set", "size=2")),
    "moses": ("random-formula", "hill-climbing", ("--budget", 200, "--set", "size=5")),
}
OVERFLOW = (
    "Math.max(...[document.documentElement, ...document.querySelectorAll(':not(details) > .wide')]"
)
OVERFLOW += ".map(each => each.scrollWidth - each.clientWidth))"
SCALES = "[...document.images].map(image => image.clientWidth / image.naturalWidth)"


@pytest.mark.parametrize("verdict", ["better", "worse", "no difference"])
@pytest.mark.parametrize("solver", CONTESTS)
def test_each_report_fits_a_desktop_and_a_phone(solver, verdict, cli, page, tmp_path):
    name, good, options = CONTESTS[solver]
    for file in "idle.rm", "twin.rm":
        Path(file).write_text(f'#: solver = "{solver}"\nNop\n')
    own, rival = {"better": (good, "idle.rm"), "worse": ("idle.rm", good)}.get(
        verdict, ("idle.rm", "twin.rm")
    )
    words = "validate", own, name, "--against", rival, *options, "--set", "effort=0.004"
    assert cli(*words, "--out", "out", "--jobs", 1, "--json").json["verdict"] == verdict
    page.goto((tmp_path / "out/report.html").as_uri())
    for width in 1200, 390:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERFLOW) <= 0
        assert min(page.evaluate(SCALES)) * 11 * 4 / 3 > 11  # chart text, from points to pixels
        expect(page.locator("#verdicts")).to_contain_text("CPU time")
        assert page.locator("#operators").bounding_box()["height"] < 500


def test_a_returned_baseline_is_shown_with_what_was_tried(cli, page, tmp_path):
    words = "train", "knapsack", "--generations", 1, "--budget", 2000, "--set", "effort=0.01"
    result = cli(*words, "--out", "out", "--jobs", 1, "--json").json
    assert result["entries"][0]["name"] == result["baseline"]
    page.goto((tmp_path / "out/report.html").as_uri())
    assert re.search(r"runs in 1 generation.* had a lead", page.locator("#tried").inner_text())
    assert result["baseline"] not in table("out", "differences")[0]


def test_the_dashboard_is_live_while_a_run_goes_on(cli, monkeypatch):
    original, seen = StudyFile.record, []

    def record(self, number, trial):
        if number in (0, 2):
            with metaopt.dashboard("out") as served:
                original(self, number, trial)
                seen.append(len(served_trials(served.url)))
        else:
            original(self, number, trial)

    monkeypatch.setattr(StudyFile, "record", record)
    assert cli(*COMMANDS["tune"], "--trials", 4, "--out", "out").json["trials"] == 4
    assert seen == [1, 3]


def test_the_command_serves_until_ctrl_c_and_explains_a_taken_port(unbroken, cli):
    folder = unbroken("tune")["folder"]
    with started("-m", "metaopt", "dashboard", folder, "--json") as process:
        url = json.loads(process.stdout.readline())["url"]
        assert url.startswith("http://127.0.0.1:")
        assert len(served_trials(url)) == 24
        port = url.split(":")[2].split("/")[0]
        assert "give another --port" in cli("dashboard", folder, "--port", port).err
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert "no study.db here" in cli("dashboard", ".").err
    Path("study.db").write_text("not a database" * 100)
    assert "study.db: damaged" in cli("dashboard", ".").err


def test_the_stock_command_opens_the_same_file(unbroken):
    address = f"sqlite:///{unbroken('train')['folder']}/study.db"
    script = Path(sys.executable).with_name("optuna-dashboard")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with started(script, address, "--host", "127.0.0.1", "--port", port) as process:
        wait_until(lambda: is_listening(port), process)
        assert len(served_trials(f"http://127.0.0.1:{port}/api/studies/1")) == 8


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
