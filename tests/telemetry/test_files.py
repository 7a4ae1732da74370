"""Reading logs, good and bad, and exporting them."""

import csv
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyacmi
import pyarrow.parquet as pq
import pytest

from kspfly import InputError
from kspfly.telemetry import acmi, csv_export, report
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog
from recorded import AWKWARD, SPACING, SPEED, record
from support import FIXTURES, kspfly

FORMAT_1 = FIXTURES / "log-format-1"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_acmi(log, **options):
    path = log.with_suffix(".acmi")
    acmi.write_acmi(FlightLog(log), path, **options)
    recording = pyacmi.Acmi()
    recording.load_acmi(str(path))
    return recording


def track(recording, key, *names):
    """(frames, names) of one object."""
    return np.array([list(recording.objects[key].data[name].values()) for name in names]).T


def test_a_game_of_format_1_still_opens(tmp_path):
    path = Path(shutil.copy(FORMAT_1 / "dogfight.parquet", tmp_path))
    (episode,) = summaries_of(FlightLog(path))
    assert (episode["steps"], episode["ending"]) == (40, "truncated")
    recording = read_acmi(path)
    red = next(key for key, each in recording.objects.items() if "red_0" in str(each.data))
    assert track(recording, red, "Altitude")[-1] == pytest.approx(2916.6, abs=0.1)


@pytest.mark.parametrize("name", ["cruise.parquet", "cruise.journal"])
def test_format_1_still_opens(name, tmp_path):
    log = FlightLog(FORMAT_1 / name)
    first, second = summaries_of(log)
    assert (first["steps"], first["ending"], first["seed"]) == (10, "truncated", 1)
    assert (second["steps"], second["ending"], second["seed"]) == (3, "unfinished", 2)
    assert log.table().equals(pq.read_table(FORMAT_1 / "cruise.parquet"))
    assert report.write_report([log.path], tmp_path / "report.html").stat().st_size > 10_000


def test_a_journal_cut_anywhere_gives_its_whole_steps(tmp_path):
    data, whole = (FORMAT_1 / "cruise.journal").read_bytes(), FlightLog(FORMAT_1 / "cruise.parquet")
    header = sum(map(len, data.splitlines(keepends=True)[:3]))
    for size in [header, *random.Random(0).sample(range(header, len(data)), 8)]:
        (tmp_path / "cut").write_bytes(data[:size])
        rows = FlightLog(tmp_path / "cut").table()
        assert rows.equals(whole.table()[: 15 * (size - header) // (len(data) - header)])
        report.write_report([tmp_path / "cut"], tmp_path / "cut.html")


@pytest.mark.parametrize("name", ["cruise.parquet", "cruise.journal"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_log_is_read_or_refused(name, tmp_path):
    chance, refusals = random.Random(1), 0
    for _ in range(25):
        data = bytearray((FORMAT_1 / name).read_bytes())
        at = chance.randrange(len(data) - 40)
        data[at : at + 40] = chance.randbytes(40)
        (tmp_path / name).write_bytes(data)
        try:
            report.write_report([tmp_path / name], tmp_path / "out")
            acmi.write_acmi(FlightLog(tmp_path / name), tmp_path / "out")
            csv_export.write_steps(FlightLog(tmp_path / name), tmp_path / "out")
        except InputError as error:
            refusals += str(tmp_path / name) in str(error)
    assert refusals


def test_other_files_and_newer_formats_are_named(tmp_path):
    table = pq.read_table(FORMAT_1 / "cruise.parquet")
    newer = table.replace_schema_metadata({"kspfly": '{"format_version": 3}'})
    pq.write_table(newer, tmp_path / "newer")
    pq.write_table(table.replace_schema_metadata(), tmp_path / "foreign")
    (tmp_path / "empty").touch()
    (tmp_path / "half").write_bytes((FORMAT_1 / "cruise.parquet").read_bytes()[:9000])
    causes = {"newer": "format 3.*Upgrade", "half": "damaged", "absent": "Cannot read"}
    for name, cause in (causes | dict.fromkeys(["foreign", "empty"], "not a kspfly")).items():
        with pytest.raises(InputError, match=cause):
            FlightLog(tmp_path / name)
    assert "Upgrade kspfly" in kspfly("report", "newer", cwd=tmp_path, check=False).stderr


def test_no_output_replaces_a_log(tmp_path):
    path = record(tmp_path, "parade")
    before, log = path.read_bytes(), FlightLog(path)
    for write in (csv_export.write_steps, acmi.write_acmi, FlightLog.write_parquet):
        with pytest.raises(InputError, match="overwritten"):
            write(log, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_csv_by_step_loses_no_digit(tmp_path):
    kspfly("export", FORMAT_1 / "cruise.journal", "--to", "csv", cwd=tmp_path)
    rows = pd.read_csv(tmp_path / "cruise.csv", engine="pyarrow")
    original = pd.read_parquet(FORMAT_1 / "cruise.parquet")
    assert list(rows) == list(original)
    for name in ("latitude", "altitude", "reward", "truncated", "agent"):
        assert rows[name].tolist() == original[name].tolist()


def test_csv_gives_each_episodes_route_once(tmp_path):
    log = FlightLog(record(tmp_path, "trip", episodes=2, worlds=2, most=3))
    csv_export.write_steps(log, tmp_path / "trip.csv")
    rows = read_csv(tmp_path / "trip.csv")
    assert [row["step"] for row in rows if row["detail_route"]] == ["0"] * 4
    assert len(rows) == 16
    assert all(row["distance_to_go"] and row["ground_height"] for row in rows)


def test_names_stay_text_in_csv(tmp_path):
    log = FlightLog(record(tmp_path, "parade", episodes=3, policy=AWKWARD, name=AWKWARD))
    csv_export.write_steps(log, tmp_path / "steps.csv", episode=1)
    rows = read_csv(tmp_path / "steps.csv")
    assert [row["aircraft"] for row in rows] == [f"'{AWKWARD}", "lead"] * 21
    assert rows[-2][f"reward_{AWKWARD}"] == "2" and rows[-1]["episode"] == "1"

    csv_export.write_episodes(log, tmp_path / "episodes.csv")
    keys = ("episode", "return", "ending", "rms_error_altitude", "policy")
    assert [[row[key] for key in keys] for row in read_csv(tmp_path / "episodes.csv")] == [
        [str(episode), "40.0", "truncated", "10.0", f"'{AWKWARD}"] for episode in range(3)
    ]


def test_acmi_reads_back(tmp_path):
    path = record(tmp_path, "cruise", worlds=2, episode_seconds=2)
    recording, rows = read_acmi(path), pd.read_parquet(path)
    assert recording.timeframes == sorted(set(recording.timeframes))
    names = ("Longitude", "Latitude", "Altitude", "Roll", "Pitch", "Yaw", "TAS")
    columns = ["longitude", "latitude", "altitude", "roll", "pitch", "heading", "airspeed"]
    for episode, key in enumerate(recording.objects):
        error = track(recording, key, *names) - rows[rows.episode == episode][columns].values
        assert (abs(error) < [1e-7, 1e-7, *[0.01] * 5]).all()
    assert len(recording.removed_objects()) == 2


def test_acmi_keeps_a_formation_in_metres_over_both_poles(tmp_path):
    path = record(tmp_path, "parade", step_seconds=20, steps=700, name=AWKWARD, policy=AWKWARD)
    recording = read_acmi(path)
    wingman, lead = (track(recording, key, "U", "V", "Heading") for key in recording.objects)
    assert np.allclose(wingman[:, :2] - lead[:, :2], [SPACING, 0], atol=0.5)
    assert np.allclose(np.hypot(*np.diff(lead[:, :2], axis=0).T), 20 * SPEED, rtol=1e-3)
    assert lead[-1, 1] == pytest.approx(700 * 20 * SPEED, rel=1e-3)
    assert np.cos(np.radians([wingman[:, 2], lead[:, 2]])).min() > 0.9999

    escaped = AWKWARD.replace("\\", "/").replace(",", "\\,")  # pyacmi leaves the escape in
    assert recording.author == recording.objects["1"].get_value("Pilot") == escaped

    scaled = read_acmi(path, true_scale=True)
    apart = track(scaled, "1", "Longitude")[0] - track(scaled, "2", "Longitude")[0]
    assert np.radians(apart) * acmi.EARTH_RADIUS == pytest.approx([SPACING], abs=0.1)


def test_acmi_needs_aircraft(tmp_path):
    with pytest.raises(InputError, match="no aircraft"):
        read_acmi(record(tmp_path, "relay", most=1))
