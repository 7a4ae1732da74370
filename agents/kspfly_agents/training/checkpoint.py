"""A learner's whole state, as tensors and JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from kspfly.errors import InputError
from kspfly.tasks.spec import Layout, TaskSpec
from kspfly_agents.algorithms.learner import Learner, Part
from kspfly_agents.algorithms.optimisers import Optimiser
from kspfly_agents.policies.storage import read_tensors, write_tensors
from kspfly_agents.training.progress import Progress

KIND, FORMAT = "kspfly.checkpoint", 1


def save_checkpoint(path: Path, learner: Learner, spec: TaskSpec, progress: Progress) -> None:
    tensors = {
        f"{name}/{key}": tensor
        for name, part in learner.parts().items()
        for key, tensor in _state_of(part).items()
    }
    header = {
        "format": FORMAT,
        "layout": spec.layout.model_dump(mode="json"),
        "reward_terms": list(spec.reward_weights),
        "progress": asdict(progress),
        "random": learner.random.bit_generator.state,
    }
    write_tensors(path, KIND, {**tensors, "torch_random": torch.get_rng_state()}, header)


def load_checkpoint(path: Path, learner: Learner, spec: TaskSpec) -> Progress:
    tensors, header = read_tensors(path, KIND, FORMAT)
    cure = "Resume without that change, or start a new run."
    layout = Layout.parse(header.get("layout", {}), str(path))
    if difference := layout.difference(spec.layout):
        raise InputError(f"This run cannot go on with these settings: {difference}. {cure}")
    if header.get("reward_terms") != list(spec.reward_weights):
        raise InputError(f"A reward's weights can change in a run, but not its terms. {cure}")
    try:
        for name, part in learner.parts().items():
            mine = (key for key in tensors if key.startswith(f"{name}/"))
            _restore(part, {key.removeprefix(f"{name}/"): tensors[key] for key in mine})
        torch.set_rng_state(tensors["torch_random"])
        learner.random.bit_generator.state = header["random"]
        return _progress_in(header)
    except (RuntimeError, LookupError, TypeError, ValueError):
        raise InputError(f"{path} does not fit the agent's networks or team. {cure}") from None


def read_progress(path: Path) -> Progress:
    return _progress_in(read_tensors(path, KIND, FORMAT)[1])


def _progress_in(header: dict[str, Any]) -> Progress:
    # Earlier releases stored what the best figure depended on. It is now measured afresh.
    return Progress(
        **{key: value for key, value in header["progress"].items() if key != "best_under"}
    )


def _state_of(part: Part) -> dict[str, Tensor]:
    if isinstance(part, nn.Module | Optimiser):
        return part.state_dict()
    return {key: torch.from_numpy(array) for key, array in part.state().items()}


def _restore(part: Part, state: dict[str, Tensor]) -> None:
    if isinstance(part, nn.Module | Optimiser):
        part.load_state_dict(state)
    else:
        part.restore({key: tensor.numpy() for key, tensor in state.items()})
