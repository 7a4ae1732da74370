import json
from types import SimpleNamespace

import pandas as pd
import pytest

from kspfly_agents.sweep import summary
from kspfly_agents.sweep.grid import Run
from kspfly_agents.sweep.outputs import write_outputs
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.settings import RunSettings


def test_seeds_are_combined_by_their_interquartile_mean(tmp_path, monkeypatch):
    runs, histories = [], {}
    for size, returns in {"$large$": [1, 2, 4, 1000], "small": [10]}.items():
        for seed, value in enumerate(returns):
            (folder := RunFolder(tmp_path / f"{size}{seed}")).path.mkdir()
            figures = {"seed": 0, "episodes": 1, "return": value, "return_low": None, "rows": []}
            folder.evaluation_file.write_text(json.dumps(figures | {size: 1}))
            folder.checkpoint_file.touch()
            histories[folder.checkpoint_file] = [
                {"steps": steps, "training/reward": value * steps} for steps in (0, 10 + seed)
            ]
            settings = RunSettings(task="cruise", learner="dqn", backend="sim", seed=seed)
            runs.append(Run({"size": size}, settings, folder))
    monkeypatch.setattr(
        summary, "read_progress", lambda file: SimpleNamespace(history=histories[file])
    )
    combinations = summary.combinations_of(runs)
    write_outputs(combinations, "return", tmp_path)

    assert [row["IQM return"] for row in summary.ranking(combinations, "return")] == [10, 3]
    assert pd.read_csv(tmp_path / "sweep.csv")["return"].tolist() == [1, 2, 4, 1000, 10]
    large, small = pd.read_csv(tmp_path / "summary.csv").to_dict("records")
    assert large["return_low"] < large["return"] == 3 < large["return_high"]
    assert (small["seeds"], small["small"]) == (1, 1) and pd.isna(small["return_low"])
    end = pd.read_csv(tmp_path / "curves.csv").iloc[1]
    assert [end.steps, end.iqm, end.low] == pytest.approx([10, 30, 10 * large["return_low"]])
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
