import json

import numpy as np
import pytest

import kspfly
from kspfly import InputError
from kspfly.tasks.routing.atlas import atlas_of
from kspfly.tasks.routing.distances import FAR, Roads, avoid, fill_distances
from kspfly.tasks.routing.generated import built_in
from kspfly.tasks.routing.rules import HORIZON
from kspfly_agents.evaluation.episodes import evaluate

NODES, EDGES = "id,x,y\n0,0,0\n1,20.5,0\n2,20.5,20\n3,90,90\n", "from,to\n0,1\n1,2\n"


def map_folder(tmp_path, nodes=NODES, edges=EDGES):
    (tmp_path / "node.csv").write_bytes(nodes.encode())
    (tmp_path / "edge.csv").write_bytes(edges.encode())
    return tmp_path


def assert_shows(step, recorded):
    expected = np.zeros(step.observation.shape[1:])
    for drone, entries in enumerate(recorded["obs"]):
        for index, value in entries:
            expected[drone, index] = value
    assert np.abs(step.observation[0] - expected).max() < 1e-6
    assert step.details["xy"][0].tolist() == recorded["xy"]
    assert [np.flatnonzero(row).tolist() for row in step.details["action_mask"][0]] == recorded[
        "legal"
    ]


def test_every_episode_of_the_official_environment_replays_exactly(drp_data):
    traces = [json.loads(line) for line in (drp_data / "traces.jsonl").read_text().splitlines()]
    assert len(traces) == 45
    for trace in traces:
        folder = drp_data / "maps" / trace["map"]
        session = kspfly.open_session("routing", map=folder, drones=len(trace["starts"]))
        assert_shows(
            session.reset(options={key: trace[key] for key in ("starts", "goals")}),
            trace["initial"],
        )
        for recorded in trace["steps"]:
            assert_shows(step := session.step([recorded["actions"]]), recorded)
            assert step.reward[0].tolist() == recorded["rewards"]
            assert (~step.alive[0]).tolist() == recorded["done"]
        cost, goal_rate, collided = step.details["scores"][0]
        assert (cost, collided) == (trace["cost"], trace["flags"]["collision"])
        assert goal_rate == pytest.approx(trace["goal_rate"], abs=1e-4)


@pytest.mark.parametrize(
    ("nodes", "edges", "goal", "message"),
    [
        (NODES + "2,5,5\n", EDGES, 2, "line 6: node 2 is a duplicate"),
        (NODES, EDGES + "2,7\n", 2, "line 4: node 7 is unknown"),
        (NODES, EDGES, 3, "the goal 3 of drone 0 is unreachable"),
        (NODES, EDGES, 9, "unknown node 9"),
        (NODES.replace("90,90", "far,90"), EDGES, 2, "line 5: expected a number for x"),
    ],
)
def test_a_fault_is_named(tmp_path, nodes, edges, goal, message):
    with pytest.raises(InputError, match=message):
        env = kspfly.parallel_env("routing", map=map_folder(tmp_path, nodes, edges), drones=1)
        env.reset(options={"starts": [0], "goals": [goal]})


def test_a_remote_client_sends_its_map_as_data(address, tmp_path):
    env = kspfly.parallel_env("routing", address=address, map=map_folder(tmp_path), drones=1)
    env.reset(options={"starts": [0], "goals": [2]})
    info = env.step({"drone_0": 1})[4]["drone_0"]
    assert info["xy"].tolist() == [5, 0]
    assert env.action_space("drone_0").sample(info["action_mask"]) == 1
    env.close()
    with pytest.raises(InputError, match="no built-in map"):
        kspfly.connect(address).open(
            kspfly.session.interface.SessionRequest("routing", {"map": str(tmp_path)})
        )


def test_built_in_maps_never_change():
    (grid,), (town,) = built_in("grid_5x4"), built_in("random_28")
    assert (len(grid.edges), len(town.edges), grid.nodes[7], town.nodes[7]) == (
        31,
        32,
        (42.8, 22.61),
        (102.02, 93.2),
    )
    last = [(len(maps), maps[-1].nodes[0]) for maps in map(built_in, ("mixed", "varied"))]
    assert last == [(156, (91.9, 63.87)), (390, (54.17, 4.84))]


def test_the_planner_and_the_shield_never_collide():
    def figures(pilot, **settings):
        with kspfly.open_session(
            "routing", worlds=12, map="random_20", drones=6, **settings
        ) as session:
            return evaluate(session, pilot, 12, seed=0)

    planner, reckless, shielded = (
        figures("planner"),
        figures("shortest"),
        figures("shortest", shield=True),
    )
    assert planner["collisions"] == shielded["collisions"] == 0 < reckless["collisions"]
    assert planner["cost"] < shielded["cost"] < reckless["cost"]
    assert figures("shielded") == shielded
    cautious = figures("cautious", view="local")
    assert cautious == figures("cautious") and cautious["cost"] < reckless["cost"]


def test_the_planner_routes_a_crowd_within_its_bounded_work():
    with kspfly.open_session("routing", map="grid_12x12", drones=64) as session:
        figures = evaluate(session, "planner", 1, seed=0)
    assert figures["collisions"] == 0 and figures["goal_rate"] > 0.9


def test_a_plan_is_mended_and_its_cost_comes_true():
    about = {"worlds": 24, "map": "random_16", "drones": 7, "shield": True, "advice": True}
    with kspfly.open_session("routing", **about) as session:
        step, random = session.reset(seed=0), np.random.default_rng(0)
        first = step.details["planned_cost"].sum(axis=1)
        for _ in range(20):
            advice = step.details["advice"][..., 0]
            step = session.step(
                np.where(random.random(advice.shape) < 0.3, advice[:, ::-1], advice)
            )
        planned = step.details["planned_cost"].sum(axis=1)
        while not step.ended.all():
            step = session.step(step.details["advice"][..., 0])
    assert step.details["scores"][:, 0].tolist() == planned.tolist()
    assert first.sum() < planned.sum() < 0.9 * 24 * 7 * HORIZON


def test_a_crowd_sees_what_it_would_by_comparing_every_pair():
    about = {"worlds": 4, "map": "grid_9x9", "drones": 64, "view": "local", "shield": True}
    with kspfly.open_session("routing", **about) as session:
        step, names = session.reset(seed=0), session.info.spec.observation.names
        for _ in range(30):
            xy = (step := session.step("shortest")).details["xy"]
            gaps = np.linalg.norm(xy[:, :, None] - xy[:, None], axis=-1) + 1e3 * np.eye(64)
            expected = (1 - (gaps.min(axis=-1) - 5) / 15).clip(0, 1) * step.alive
            assert step.observation[..., names.index("wait_nearest")] == pytest.approx(expected)
            assert gaps.min() >= 5


def test_distances_go_around_each_drone_that_parks():
    (town,), parked = built_in("random_40"), np.zeros(40, bool)
    atlas = atlas_of([town])
    roads = Roads(atlas.arcs, atlas.first_arc[0], np.zeros(40, np.int32))
    steps, ways = np.zeros(40, np.int32), np.full((40, 40), FAR)
    ways[atlas.arcs["source"], atlas.arcs["target"]] = atlas.arcs["steps"]
    fill_distances(roads, 0, parked, steps)
    for node in np.random.default_rng(1).permutation(np.arange(1, 40))[:12]:
        parked[node] = True
        avoid(roads, node, parked, steps)
        expected = np.where(np.arange(40), FAR, 0)
        for _ in range(40):
            expected = np.where(parked, FAR, np.minimum(expected, (ways + expected).min(axis=1)))
        assert steps.tolist() == expected.tolist()


def test_each_world_of_a_set_draws_its_own_map():
    with kspfly.open_session("routing", worlds=8, map="mixed", view="local", drones=12) as session:
        step = session.reset(seed=0)
    for world, marks in enumerate(step.details["marks"]):
        board = session.info.spec.board.of_world(step.details, world)
        shown = marks[marks[:, 3] > 0, :2]
        assert len(shown) == 2 * step.alive[world].sum()
        places = np.array([place[:2] for place in board.places])
        assert np.abs(shown[:, None] - places).sum(axis=-1).min(axis=1).max() < 0.02


def test_the_local_view_hides_the_goals_of_others():
    def first_row(other_goal):
        session = kspfly.open_session("routing", drones=2, view="local")
        return session.reset(options={"starts": [0, 1], "goals": [7, other_goal]}).observation[0]

    near, far = first_row(5), first_row(19)
    assert np.array_equal(near[0], far[0]) and not np.array_equal(near[1], far[1])


def test_mixed_flies_as_many_drones_as_it_accepts():
    with kspfly.open_session("routing", worlds=1000, map="mixed", view="local", drones=17) as most:
        assert most.reset(seed=0).alive.sum(axis=1).max() == 17
    with pytest.raises(kspfly.InputError, match="room for 17"):
        kspfly.open_session("routing", map="mixed", view="local", drones=18)
