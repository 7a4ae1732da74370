"""Which learners exist, by the name that `--agent` takes."""

from kspfly.errors import InputError, suggest
from kspfly_agents.dqn.learner import DqnLearner
from kspfly_agents.learner import Learner
from kspfly_agents.maddpg.learner import IndependentDdpgLearner, MaddpgLearner
from kspfly_agents.mpnn.learner import MpnnLearner
from kspfly_agents.wqmix.learner import WqmixLearner

LEARNERS: dict[str, type[Learner]] = {
    "dqn": DqnLearner,
    "maddpg": MaddpgLearner,
    "iddpg": IndependentDdpgLearner,
    "wqmix": WqmixLearner,
    "mpnn": MpnnLearner,
}


def find_learner(name: str) -> type[Learner]:
    if name not in LEARNERS:
        raise InputError(f"There is no learning agent '{name}'. {suggest(name, LEARNERS)}")
    return LEARNERS[name]
