"""Where training a task differs from the settings classes' defaults."""

from dataclasses import dataclass, field
from typing import Any

from kspfly.config.settings import merge

Values = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    everywhere: Values = field(default_factory=dict)
    simulator: Values = field(default_factory=dict)
    from_scratch_in_game: Values = field(default_factory=dict)
    shared_weights: Values = field(default_factory=dict)  # on the simulator, and only with those
    team_observation: Values = field(default_factory=dict)


# The game gives ten steps a second, so each is replayed far more often and none is forgotten.
_SCARCE_STEPS: dict[str, Values] = {
    "maddpg": {
        "agent": {"steps_per_update": 1, "warmup_steps": 500},
        "training": {"steps": 60_000, "validation_episodes": 1},
    },
    "dqn": {
        "agent": {
            "steps_per_update": 10,
            "batch_size": 128,
            "weight_decay": 0.1,
            "warmup_steps": 1000,
            "replay_size": 500_000,
            "exploration": 0.3,
            "final_exploration": 0.1,
        },
        "training": {"steps": 130_000, "validation_episodes": 1, "validation_seconds": 60},
    },
}

_SCARCE_STEPS["iddpg"] = _SCARCE_STEPS["maddpg"]

_GENTLY = {"exploration": 0.03, "final_exploration": 0.02}
_FINE_TUNING = {
    "dqn": {"agent": {**_GENTLY, "learning_rate": 5e-5, "final_learning_rate": 2e-5}},
    # A policy file has no critic, and a new one must not drag the actor about while it learns.
    "maddpg": {"agent": {**_GENTLY, "actor_rate": 0.01}},
}
_FINE_TUNING["iddpg"] = _FINE_TUNING["maddpg"]

# Harder than the task, so that one policy serves every shape, team and lead.
_FORMATION = Recipe(
    everywhere={"training": {"episode_seconds": 60}},
    simulator={
        "training": {
            "steps": 600_000,
            "validations": 5,
            "worlds": 96,
            "validation_episodes": 96,
            "validation_seconds": 100,
            "task": {
                "shape": ["wedge", "wedge", "echelon", "line_abreast", "trail"],
                "manoeuvres": ["smooth", "keyboard"],
                "start_distance": [30, 100, 200, 300, 300, 2000],
                "variation": {"spread": 0.2, "delay_ticks": [0, 5], "extra_ticks": [0, 1]},
            },
        }
    },
    shared_weights={"training": {"task": {"wingmen": 4}}},
)

_CONTEST: Values = {
    "agent": {
        "network": {"hidden": [64, 64]},
        "critic_hidden": [96, 96],
        "teammate_width": 32,
        "discount": 0.985,
        "n_steps": 6,
        "huber": 1.0,
        "target_rate": 0.06,
        "batch_size": 512,
        "steps_per_update": 512,
        "replay_size": 200_000,
        "warmup_steps": 20_000,
        "learning_rate": 2e-3,
        "actor_interval": 1,
        "entropy": 0.1,
        "final_entropy": 0.02,
        "team_spirit": 0.3,
        "exploration": 0.05,
        "final_exploration": 0.0,
    },
    "training": {"keep_by": "win_rate", "task": {"ending": "team"}},
}
_BATTLE: Values = {
    "agent": {"network": {"frequencies": [2, 9]}},
    "training": {
        "steps": 6_000_000,
        "worlds": 1024,
        "reset_interval": 3,
        "validation_episodes": 4000,
        "task": {
            # Nobody sees the bullets in flight, so a hit must mostly be paid for when it is fired.
            "weights": {
                **{"base_shot": 0.8, "base_hit": 0, "plane_shot": 1.0, "plane_hit": 0.5, "miss": 0},
                **{"hit_taken": -0.5, "base_hit_taken": -0.5, "win": 10, "loss": -5},
            }
        },
    },
    "evaluation": {"episodes": 10_000},
}
_BATTLESPACE = Recipe(
    merge(_CONTEST, _BATTLE, {"agent": {"advantage_scale": 0.3}}),
    team_observation={"training": {"steps": 30_000_000, "validations": 12}},
)
_BATTLESPACE_WQMIX = Recipe(
    merge(
        _BATTLE,
        {
            "agent": {"batch_size": 128, "steps_per_update": 1024, "replay_size": 200_000},
            "training": _CONTEST["training"],
        },
    )
)
_DOGFIGHT = Recipe(
    everywhere=merge(
        _CONTEST,
        {
            "agent": {
                **{"discount": 0.96, "n_steps": 4, "steps_per_update": 256, "saturation": 1e-3},
                **{"exploration": 0.4, "final_exploration": 0.1},
            },
            "training": {
                "validation_seconds": 480,
                "task": {
                    "ending": "early",
                    # Large, or actions would differ by less than the critic's noise.
                    "weights": {
                        **{"aim": 0.7, "base_hit": 2, "plane_hit": 12, "miss": 0, "win": 50},
                        **{"hit_taken": -8, "death": -15, "accident": -60},
                    },
                },
            },
        },
    ),
    simulator={
        "training": {
            "steps": 5_000_000,
            "worlds": 256,
            "validation_episodes": 200,
            "validations": 6,
            "task": {"variation": {"spread": 0.1, "delay_ticks": [0, 4]}},
        },
        "evaluation": {"episodes": 1000},
    },
)


def _routing(task: Values, agent: Values, training: Values, drones: int) -> Recipe:
    """`task` holds the settings that the policy needs wherever it flies."""
    # Delays add up to the cost less its lower bound, and come when they are caused.
    weights = {"arrival": 0, "move": 0, "wait": 0, "collision": 0, "delay": -1}
    problems = {"map": "mixed", "drones": drones, "weights": weights}
    common = {"reset_interval": 2, "validation_episodes": 512, "task": problems}
    return Recipe(
        {"chosen": task, "task_settings": task, "agent": agent, "training": common | training}
    )


_MPNN = _routing(
    {"view": "graph", "shield": True},
    {},
    {"steps": 500_000, "worlds": 96, "validations": 4, "validation_episodes": 256},
    12,
)
_WQMIX = _routing({"view": "local"}, {}, {"steps": 3_000_000, "worlds": 384, "validations": 6}, 10)

# The first learner of a task is its default.
_RECIPES: dict[str, dict[str, Recipe]] = {
    "cruise": {
        "dqn": Recipe(
            everywhere={"training": {"episode_seconds": 60}},
            # A reward that looks ahead by itself allows a short horizon, which learns soonest.
            from_scratch_in_game={
                "agent": {"discount": 0.8, "n_steps": 3, "target_rate": 0.02},
                "training": {"episode_seconds": 30, "task": {"reward": "eager"}},
            },
            # Harder than the task, so that the policy has room to spare, and suits the game.
            simulator={
                "training": {
                    "task": {
                        "start": {
                            "altitude": [-350, 350],
                            "mach": [-0.15, 0.05],
                            "heading": [-25, 25],
                            "bank": [-25, 25],
                        },
                        "variation": {
                            "spread": 0.2,
                            "stick_bias": 0.003,
                            "delay_ticks": [0, 6],
                            "extra_ticks": [0, 2],
                        },
                    }
                }
            },
        ),
    },
    "formation": {"maddpg": _FORMATION, "iddpg": _FORMATION},
    "battlespace": {"maddpg": _BATTLESPACE, "iddpg": _BATTLESPACE, "wqmix": _BATTLESPACE_WQMIX},
    "dogfight": {"maddpg": _DOGFIGHT, "iddpg": _DOGFIGHT},
    "routing": {"mpnn": _MPNN, "wqmix": _WQMIX},
    "cruise-paper": {
        # The published agent: a 4-8-9 tanh network and plain Q-learning, kept as it ends.
        "dqn": Recipe(
            everywhere={
                "agent": {
                    "network": {
                        "hidden": [8],
                        "activation": "tanh",
                        "squash_inputs": True,
                        "dueling": False,
                    },
                    "double": False,
                    "n_steps": 1,
                    "gap": 0,
                    # Not published, so these are the usual ones.
                    "discount": 0.99,
                    "huber": 1.0,
                    "exploration": 1.0,
                    "steps_per_update": 128,
                },
                "training": {
                    "steps": 1_800_000,
                    "validations": 0,
                    "changes": [
                        {
                            "at": 0.5,
                            "task": {
                                "weights": {"pitch": 10, "roll": 2.5, "altitude": 20, "speed": 2}
                            },
                        }
                    ],
                },
            }
        ),
    },
}


def default_learner(task: str) -> str:
    return next(iter(_RECIPES.get(task, {})), "dqn")


def recipe_for(
    task: str,
    learner: str,
    backend: str,
    *,
    fine_tuning: bool = False,
    shared: bool = True,
    team_observation: bool = False,
    self_play: bool = False,
) -> Values:
    recipe = _RECIPES.get(task, {}).get(learner, Recipe())
    in_game = backend != "sim"
    return merge(
        _SCARCE_STEPS.get(learner, {}) if in_game else {},
        recipe.everywhere,
        {} if in_game else merge(recipe.simulator, recipe.shared_weights if shared else {}),
        recipe.from_scratch_in_game if in_game and not fine_tuning else {},
        recipe.team_observation if team_observation else {},
        # Against a pool that keeps changing, no figure says which policy is the best.
        {"training": {"validations": 0}} if self_play else {},
        _FINE_TUNING.get(learner, {}) if fine_tuning else {},
    )
