import pytest

import kspfly
from kspfly.config.settings import nested
from kspfly_agents.sweep.grid import plan_runs


@pytest.mark.parametrize(
    ("learner", "key", "idle_under", "used_under"),
    [
        ("wqmix", "agent.alpha", {"agent.weighting": ["none"]}, "central"),
        ("maddpg", "agent.entropy", {"continuous": [True]}, False),
        ("maddpg", "agent.saturation", {"continuous": [False]}, True),
        ("iddpg", "agent.teammate_width", {}, None),
        ("maddpg", "training.pool_size", {"training.opponent": [None]}, "self"),
    ],
)
def test_a_setting_that_no_run_would_use_is_refused(tmp_path, learner, key, idle_under, used_under):
    def plan(axes):
        about = kspfly.connect(), "battlespace", nested(key, 1), axes, range(1), tmp_path
        return plan_runs(*about, learner=learner)

    with pytest.raises(kspfly.InputError, match=f"'{key}' does nothing"):
        plan(idle_under)
    for axis, values in idle_under.items():
        assert len(plan({axis: [*values, used_under]})) == 2
