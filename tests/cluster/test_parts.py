"""However the work is split, and wherever it runs, the results are those of one file on one machine."""

import socket
import subprocess
import sys

import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import casebayes
from casebayes.cluster import bulk
from casebayes.evidence import splitting
from casebayes.parts import Parts

AS_OF = "2026-06-30"
HELD = ["tasks", "signals", "next", "states.disengaged", "states.attack", "states.failed_attack"]


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "worked.toml"
    text = (examples / "worked.toml").read_text()
    lively = text.replace(
        "attack = 0.1, failed_attack = 0.1, motivated = 0.5",
        "attack = 0.3, failed_attack = 0.3, motivated = 0.1",
    )
    path.write_text(lively + "\n[weights]\nstays = 50\nsignals = 50\n")
    return path


@pytest.fixture(scope="module")
def layouts(model, tmp_path_factory):
    """The same reports as one file, and as folders partitioned by case and by month."""
    home = tmp_path_factory.mktemp("reports")
    reports = casebayes.simulate(model, 120, 400, seed=3, as_of=AS_OF).reports
    reports.write_csv(home / "one.csv")
    reports.with_columns(last=pl.col("case").str.tail(1)).write_parquet(home / "cases", partition_by="last")
    reports.with_columns(month=pl.col("date").dt.month()).write_parquet(home / "months", partition_by="month")
    return home


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(splitting, "ROWS_PER_PART", 2500)
    monkeypatch.setattr(bulk, "ROWS_PER_PART", 2500)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two worker processes on loopback: its address, and the workers."""
    home = tmp_path_factory.mktemp("dask")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", home / "scheduler.json"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "1") for _ in "ab"),
    ]
    try:
        with Client(scheduler_file=home / "scheduler.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(params=["here", "cluster"])
def where(request):
    if request.param == "here":
        return []
    return ["--scheduler", request.getfixturevalue("cluster")[0].scheduler.address]


def assessed(run, source, model, *more):
    finished = run("assess", source, "--model", model, "--as-of", AS_OF, "--format", "json", *more)
    assert finished.status == 0, finished.err
    return pl.json_normalize(finished.json["cases"], infer_schema_length=None).sort("case")


@pytest.mark.parametrize("layout", ["one.csv", "cases", "months"])
def test_assess(run, layouts, model, layout, where):
    assert_frame_equal(
        assessed(run, layouts / layout, model, *where),
        assessed(run, layouts / "one.csv", model),
        rel_tol=1e-12,
    )


def test_intervals(run, layouts, model, where):
    whole = assessed(run, layouts / "one.csv", model, "--interval")
    assert (whole["interval.low"] < whole["interval.high"]).all()
    assert_frame_equal(assessed(run, layouts / "months", model, "--interval", *where), whole, rel_tol=1e-10)


def test_simulate(run, layouts, model, where, tmp_path):
    settings = ["--model", model, "--cases", 120, "--days", 400, "--seed", 3, "--as-of", AS_OF]
    assert (
        run(
            "simulate", *settings, "--out", tmp_path / "all", "--truth", tmp_path / "t.parquet", *where
        ).status
        == 0
    )
    whole = casebayes.simulate(model, 120, 400, seed=3, as_of=AS_OF)
    assert len(list((tmp_path / "all").iterdir())) > 2
    assert_frame_equal(pl.read_parquet(tmp_path / "all"), whole.reports, check_exact=True)
    assert_frame_equal(pl.read_parquet(tmp_path / "t.parquet"), whole.truth, check_exact=True)
    assert "already exists" in run("simulate", *settings, "--out", tmp_path / "all").err


def test_backtest(layouts, model, where):
    whole = casebayes.backtest(layouts / "one.csv", model)
    split = casebayes.backtest(layouts / "months", model, scheduler=where[1] if where else None)
    assert_frame_equal(split.to_polars(), whole.to_polars(), check_row_order=False, rel_tol=1e-12)
    assert (split.auc, *split.auc_interval) == pytest.approx((whole.auc, *whole.auc_interval), rel=1e-9)


def test_fit(layouts, model, where):
    whole = casebayes.fit(layouts / "one.csv", model, hold=HELD)
    split = casebayes.fit(layouts / "months", model, hold=HELD, scheduler=where[1] if where else None)
    assert split.converged
    assert split.used == whole.used
    assert split.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-5)
    assert [each.value for each in split.estimates] == pytest.approx(
        [each.value for each in whole.estimates], rel=1e-5
    )


def test_a_fault_is_named_with_its_file_and_row(run, layouts, model, where, tmp_path):
    reports = pl.read_csv(layouts / "one.csv", infer_schema=False)
    reports[9000, "signal"] = "calsl"
    reports[:1000].write_parquet(tmp_path / "a.parquet")
    reports[1000:].write_parquet(tmp_path / "b.parquet")
    finished = run("assess", tmp_path, "--model", model, *where)
    assert finished.status == 2
    assert "b.parquet" in finished.err
    assert "row 8002, signal" in finished.err


def test_a_folder_cannot_hide_reports_or_split_a_case(run, model, tmp_path):
    def refusal():
        return run("assess", tmp_path, "--model", model).err

    assert "no .parquet files" in refusal()
    for name, case in (("a", "Ash"), ("b", "ASH")):
        pl.DataFrame({"case": case, "date": AS_OF, "signal": "opened", "value": ""}).write_parquet(
            tmp_path / f"{name}.parquet"
        )
    assert "also spelt" in refusal()
    (tmp_path / "late.csv").write_text("case,date,signal,value\n")
    assert "late.csv is not Parquet" in refusal()


def test_a_scheduler_that_does_not_answer(run, layouts, model, monkeypatch):
    monkeypatch.setattr("casebayes.parts.SECONDS_TO_CONNECT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        finished = run(
            "assess",
            layouts / "one.csv",
            "--model",
            model,
            "--scheduler",
            f"127.0.0.1:{silent.getsockname()[1]}",
        )
    assert finished.status == 2
    assert "No Dask scheduler answers" in finished.err


def test_killing_a_worker_mid_run_changes_nothing(layouts, model, cluster):
    client, workers = cluster
    settings = {"hold": HELD, "scheduler": client.scheduler.address}
    calls = []

    def kill_one_while_it_holds_parts(done, doing):
        calls.append(doing)
        if len(calls) == 3:
            assert all(client.has_what().values())
            workers[0].kill()

    undisturbed = casebayes.fit(layouts / "months", model, **settings)
    disturbed = casebayes.fit(layouts / "months", model, **settings, progress=kill_one_while_it_holds_parts)
    assert workers[0].wait(10) != 0
    assert len(calls) > 3
    assert disturbed.to_dict() == undisturbed.to_dict()


def test_a_file_that_is_split_has_one_order_of_day_and_month(model, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "ROWS_PER_PART", 1)

    def risks(*dates):
        frame = pl.DataFrame({"case": ["a", "b"], "date": dates, "signal": "opened", "value": ""})
        frame.write_parquet(tmp_path / "all.parquet")
        return bulk.assess_in_parts(tmp_path, model, as_of=AS_OF).table["risk"].to_list()

    assert risks("01/06/2026", "01/30/2026") == risks("2026-01-06", "2026-01-30")
    with pytest.raises(casebayes.InputError, match="mixes date orders"):
        risks("30/01/2026", "01/30/2026")
    with pytest.raises(casebayes.InputError, match="not a date"):
        risks([1], [2])


@pytest.mark.slow
def test_losing_the_last_worker_ends_the_wait(monkeypatch):
    monkeypatch.setattr("casebayes.parts.SECONDS_TO_CONNECT", 0.3)
    local = LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with local, Client(local, set_as_default=False) as client:
        parts = Parts([1, 2], abs, client).held()
        assert list(parts) == [1, 2]
        local.scale(0)
        local.sync(local._correct_state)
        with pytest.raises(casebayes.InputError, match="has no workers"):
            list(parts)
