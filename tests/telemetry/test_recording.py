import errno
import json
import subprocess
import sys
import threading
import time
import tracemalloc

import duckdb
import gymnasium as gym
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from kspfly import open_session
from kspfly.flight.telemetry import FIELDS, UNITS
from kspfly.session.interface import SessionRequest
from kspfly.sim.provider import SimProvider
from kspfly.telemetry import journal
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog
from recorded import Parade, bridge, fly, record
from support import PATIENCE, ROOT, kspfly, running


def test_a_log_holds_exactly_what_was_flown(anywhere, tmp_path):
    with open_session("cruise", anywhere, log_dir=tmp_path, episode_seconds=3) as session:
        steps = fly(session, seed=7)
    assert list(tmp_path.iterdir()) == [session.log_path]
    rows = pd.read_parquet(session.log_path)

    def flown(read):
        return np.array([read(step) for step in steps])

    assert rows.step.tolist() == list(range(31))
    assert (rows[list(FIELDS)] == flown(lambda step: step.details["telemetry"][0, 0])).all(
        axis=None
    )
    assert (rows.filter(regex="^obs_") == flown(lambda step: step.observation[0, 0])).all(axis=None)
    assert (rows.action[1:] == flown(lambda step: step.details["action"][0, 0])[1:]).all()
    assert rows.action.isna().tolist() == [True] + [False] * 30
    assert (rows.reward == flown(lambda step: step.reward.item())).all()
    assert np.allclose(rows.filter(regex="^reward_").sum(axis=1), rows.reward, atol=1e-6)
    assert np.allclose(rows.elapsed, np.arange(31) / 10) and np.allclose(rows.dt[1:], 0.1)
    assert rows.truncated.tolist() == [False] * 30 + [True]
    assert rows.filter(regex="^score_").dropna().values.tolist() == (
        steps[-1].details["scores"].tolist()
    )
    assert rows.wall_time.is_monotonic_increasing
    assert abs(rows.wall_time[0].timestamp() - time.time()) < PATIENCE


def test_duckdb_reads_the_rows_and_the_metadata(tmp_path):
    path = str(record(tmp_path, "cruise", policy="mine", episode_seconds=1))
    assert duckdb.execute("select count(*), max(step) from read_parquet(?)", [path]).fetchone() == (
        11,
        10,
    )
    query = "select decode(value) from parquet_kv_metadata(?) where key = 'kspfly'"
    metadata = json.loads(duckdb.execute(query, [path]).fetchone()[0])
    expected = {"format_version": 1, "task": "cruise", "backend": "sim", "seed": 0}
    expected |= {"policy": "mine", "aircraft_model": "aeris3a", "incomplete": ""}
    assert expected.items() <= metadata.items()
    assert UNITS.items() <= metadata["units"].items()
    assert metadata["settings"]["episode_seconds"] == 1 and "kspfly" in metadata["versions"]


def test_a_batch_without_details_is_sampled_and_may_be_reset_midway(tmp_path):
    request = SessionRequest("cruise", {"episode_seconds": 1}, 50, False, log_dir=tmp_path)
    with bridge().open(request) as session:
        fly(session, steps=4, seed=2**63)
        session.reset(np.arange(50) == 1)
        session.reset(np.arange(50) == 30)
        while (last := session.step("autopilot")).alive.any():
            pass
    assert last.details == {}
    log = FlightLog(session.log_path)
    assert (log.metadata.worlds, log.metadata.recorded_worlds) == (50, 2)
    keys = ("episode", "world", "seed", "steps", "ending", "score_crashes")
    assert [tuple(row[key] for key in keys) for row in summaries_of(log)] == [
        (0, 0, 2**63, 10, "truncated", 0),
        (1, 1, 2**63 + 1, 4, "unfinished", None),
        (2, 1, None, 10, "truncated", 0),
    ]
    assert pd.read_parquet(log.path).altitude.between(5700, 6300).sum() == 11 + 5 + 11


def test_an_aircraft_without_an_agent_has_rows_and_details_fit(tmp_path):
    wingman, lead = pq.read_table(record(tmp_path, "parade")).to_pylist()[-2:]
    keys = ("aircraft", "agent", "airspeed", "reward", "action_bank", "detail_gap", "detail_shots")
    assert [wingman[key] for key in keys] == ["wingman", "wingman", 250, 2, 0, 250, [20] * 6]
    assert [lead[key] for key in keys] == ["lead", None, 250, None, None, None, [20] * 6]


def test_a_task_without_aircraft_has_a_row_for_each_agent(tmp_path):
    rows = pd.read_parquet(record(tmp_path, "relay", most=2))
    assert rows.agent.tolist() == ["left", "right"] * 3 and rows.aircraft.isna().all()
    assert rows.obs_total.tolist() == [0, 0, 9, 9, 18, 18]
    assert rows.time.tolist() == [0, 0, 1, 1, 2, 2] and "altitude" not in rows


def test_nothing_is_written_unasked_or_without_a_step(anywhere, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    with gym.make("kspfly/Cruise-v0", address=anywhere) as env:
        env.reset()
        env.step(8)
    with gym.make("kspfly/Cruise-v0", address=anywhere, log_dir="logs") as env:
        env.reset()
    assert env.unwrapped.session.log_path is None
    assert not list(tmp_path.iterdir()) and not caplog.records


def test_a_session_left_open_at_exit_gets_its_log(tmp_path):
    program = (
        "import recorded as r; s = r.bridge().open(r.SessionRequest('parade', {}, log_dir=%r))"
    )
    subprocess.run(
        [sys.executable, "-c", program % str(tmp_path) + "; r.fly(s, 5)"],
        cwd=ROOT / "tests",
        timeout=PATIENCE,
        check=True,
    )
    [path] = tmp_path.iterdir()
    assert pd.read_parquet(path).step.max() == 5


@pytest.mark.slow
def test_a_killed_bridge_loses_at_most_a_second(tmp_path, caplog):
    with running("serve", "--listen", "127.0.0.1:0", "--log-dir", "kept", cwd=tmp_path) as serve:
        session = open_session("cruise", serve.address(), log_dir=tmp_path / "fetched")
        session.reset(seed=0)
        times, began = [], None
        while began is None or times[-1] < began + 2:
            session.step("autopilot")
            times.append(time.monotonic())
            began = began or times[0]
            time.sleep(0.02)
        serve.process.kill()
        killed = time.monotonic()
        serve.finish()
    session.close()
    assert session.log_path is None and "was not fetched" in caplog.text

    [path] = (tmp_path / "kept").iterdir()
    before = path.read_bytes()
    result = kspfly("export", path, "--to", "parquet", "--out", "rescued.parquet", cwd=tmp_path)
    steps = pd.read_parquet(tmp_path / "rescued.parquet").step.tolist()
    assert steps == list(range(len(steps)))
    assert steps[-1] >= sum(when < killed - 1 for when in times) > 0
    assert "killed" in result.stderr and path.read_bytes() == before


def test_an_unwritable_folder_is_a_warning(anywhere, tmp_path, caplog):
    (tmp_path / "file").touch()
    with open_session("cruise", anywhere, log_dir=tmp_path / "file" / "logs") as session:
        assert len(fly(session, 10)) == 11
    assert session.log_path is None
    assert str(tmp_path / "file") in caplog.text


def test_a_full_disk_keeps_what_fitted_and_catches_up_when_it_can(tmp_path):
    resource = pytest.importorskip("resource", reason="only POSIX can limit the size of files")
    program = f"""
import resource, sys, time, recorded as r
for recovers in (True, False):
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, {resource.RLIM_INFINITY}))
    request = r.SessionRequest("parade", {{"steps": 200}}, log_dir={str(tmp_path)!r})
    with r.bridge().open(request) as session:
        r.fly(session)
        input()
        if recovers:
            resource.setrlimit(resource.RLIMIT_FSIZE, ({resource.RLIM_INFINITY},) * 2)
    print(session.log_path)
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    folder = ROOT / "tests"
    with subprocess.Popen(
        [sys.executable, "-B", "-c", program], cwd=folder, text=True, **pipes
    ) as run:
        deadline = threading.Timer(PATIENCE, run.kill)
        deadline.daemon = True
        deadline.start()
        assert "The flight goes on" in run.stderr.readline()
        output, warnings = run.communicate("\n\n")
        deadline.cancel()
    recovered, cut = (FlightLog(line) for line in output.splitlines())
    assert len(recovered.table()) == 2 * 201 and not recovered.metadata.incomplete
    assert 10 < len(cut.table()) < 2 * 201
    assert cut.omissions == [
        "Steps are missing, because they could not be written: File too large."
    ]
    assert "works again" in warnings and "Steps are missing" in warnings
    assert sorted(tmp_path.iterdir()) == sorted([recovered.path, cut.path])


@pytest.mark.parametrize("full", [False, True])
def test_a_journal_that_could_not_be_finished_says_what_is_true(full, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FlightLog, "write_parquet", refuse)
    with bridge().open(SessionRequest("parade", {}, log_dir=tmp_path)) as session:
        fly(session)
        deadline = time.monotonic() + PATIENCE
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert "still flying" in FlightLog(*tmp_path.iterdir()).metadata.incomplete
        if full:
            monkeypatch.setattr(journal.JournalWriter, "_flush", refuse)
        fly(session)
    reason = "Steps are missing, because they could not be written: No space left on device."
    assert session.log_path.suffix == ".journal"
    assert FlightLog(session.log_path).omissions == [reason] * full


def test_a_stalled_disk_never_holds_the_flight_up(tmp_path, caplog, monkeypatch):
    unstuck, flush = threading.Event(), journal.JournalWriter._flush
    monkeypatch.setattr(journal, "MAX_BACKLOG_BYTES", 50_000)
    monkeypatch.setattr(
        journal.JournalWriter, "_flush", lambda self: unstuck.wait(PATIENCE) and flush(self)
    )
    with bridge().open(SessionRequest("parade", {"steps": 1500}, log_dir=tmp_path)) as session:
        assert len(fly(session)) == 1501
        assert "will have a gap" in caplog.text and not list(tmp_path.iterdir())
        unstuck.set()
    assert "Steps are missing" in FlightLog(session.log_path).metadata.incomplete


def test_a_task_that_changes_an_array_ends_the_log_and_not_the_flight(
    tmp_path, caplog, monkeypatch
):
    details = Parade.details
    monkeypatch.setattr(
        Parade,
        "details",
        lambda self: details(self) | {"odd": np.ones((1, int(self._steps[0] > 4)))},
    )
    with bridge().open(SessionRequest("parade", {}, log_dir=tmp_path)) as session:
        assert len(fly(session)) == 21
    assert "changed its shape" in caplog.text
    assert pd.read_parquet(session.log_path).step.max() == 4


@pytest.mark.parametrize("cap", ["max_log_megabytes", "max_folder_megabytes"])
@pytest.mark.parametrize("backend", ["sim", "ksp"])
def test_caps_stop_only_the_simulator_and_delete_nothing(cap, backend, tmp_path, caplog):
    earlier = record(tmp_path, "parade", steps=1)
    before, provider = earlier.read_bytes(), SimProvider()
    provider.capabilities = provider.capabilities.model_copy(update={"live": backend == "ksp"})
    request = SessionRequest("parade", {"steps": 300}, log_dir=tmp_path)
    with bridge(provider, **{cap: 0.06}).open(request) as session:
        assert len(fly(session)) == 301
    log = FlightLog(session.log_path)
    if backend == "sim":
        assert 50 < len(log.table()) < 2 * 110 and log.path.stat().st_size < 60_000
        assert cap in log.metadata.incomplete and caplog.text.count(cap) == 1
    else:
        assert len(log.table()) == 2 * 301 and not caplog.records
    assert earlier.read_bytes() == before


def test_memory_does_not_grow_with_the_rows(tmp_path):
    request = SessionRequest("parade", {"steps": 100}, 100, log_dir=tmp_path)
    with bridge(worlds=100).open(request) as session:
        tracemalloc.start()
        for _ in range(5):
            fly(session)
        deadline = time.monotonic() + PATIENCE
        while sum(path.stat().st_size for path in tmp_path.iterdir()) < 25e6:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        time.sleep(2 * journal.FLUSH_SECONDS)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert held < 8e6 and pq.read_metadata(session.log_path).num_rows == 5 * 101 * 200
