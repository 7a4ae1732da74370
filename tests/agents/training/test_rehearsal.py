from contextlib import closing

import pytest
import torch

from kspfly import InputError, connect
from kspfly_agents import load_policy
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.rehearsal import rehearsal_observations
from kspfly_agents.training.trainer import Trainer


@pytest.mark.parametrize(
    ("task", "agent"),
    [("tracking", {"actor_rate": 1}), ("cruise", {"warmup_steps": 1000, "learning_rate": 0.002})],
)
def test_a_rehearsal_holds_a_policy_to_its_old_choices_elsewhere(task, agent, tmp_path):
    start, drifts = load_policy(task), []
    for weight in (0, 3):
        training = {"steps": 20_000, "worlds": 64, "validations": 0}
        training["rehearsal"] = {"weight": weight}
        values = {"aircraft": "mallard", "agent": agent, "training": training}
        run = plan_new_run(connect().describe(), task, values, policy=task)
        with RunFolder(tmp_path / str(weight)) as folder:
            with closing(Trainer(connect(), run, folder)) as trainer:
                trainer.train()
            new = load_policy(str(folder.path))
        seen = torch.from_numpy(rehearsal_observations(run, start))
        drifts.append(new.actor.drift(seen, start.actor(seen)).item())
    assert drifts[1] < drifts[0] / 2
    assert new.trained_for.aircraft == (() if task == "tracking" else ("Aeris 3A", "Mallard"))


def test_a_rehearsal_needs_a_policy():
    with pytest.raises(InputError, match="needs a --policy"):
        plan_new_run(connect().describe(), "cruise", {"training": {"rehearsal": {"weight": 1}}})
