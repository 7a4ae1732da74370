"""Which learners exist, by the name that `--agent` takes."""

from kspfly.errors import InputError, suggest
from kspfly_agents.algorithms.dqn.learner import DqnLearner
from kspfly_agents.algorithms.kickstart import KickstartLearner
from kspfly_agents.algorithms.learner import Learner
from kspfly_agents.algorithms.maddpg.learner import IndependentDdpgLearner, MaddpgLearner
from kspfly_agents.algorithms.mpnn.learner import MpnnLearner
from kspfly_agents.algorithms.ppo.learner import PpoLearner
from kspfly_agents.algorithms.wqmix.learner import WqmixLearner

LEARNERS: dict[str, type[Learner]] = {
    "dqn": DqnLearner,
    "ppo": PpoLearner,
    "kickstart": KickstartLearner,
    "maddpg": MaddpgLearner,
    "iddpg": IndependentDdpgLearner,
    "wqmix": WqmixLearner,
    "mpnn": MpnnLearner,
}


def find_learner(name: str) -> type[Learner]:
    if name not in LEARNERS:
        raise InputError(f"There is no learning agent '{name}'. {suggest(name, LEARNERS)}")
    return LEARNERS[name]
