"""The benchmark's own observation, `onehot_fov`, and its action mask."""

from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import kernel
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.rules import Traffic


def names(nodes: int) -> list[str]:
    return [f"{half}_{node}" for half in ("at", "goal") for node in range(nodes)]


@kernel
def observe(
    atlas: Atlas,
    traffic: Traffic,
    tallies: Array,  # (2, nodes) working memory
    rows: Floats,  # (worlds, drones, 2 * nodes), zero on entry
) -> None:
    claims, busy_ends = tallies[0, : rows.shape[2] // 2], tallies[1]
    for world in range(len(rows)):
        state = traffic.worlds[world]
        drones = traffic.drones[world, : state["drones"]]
        for node in range(len(claims)):
            claims[node] = busy_ends[node] = 0
        for drone in drones:
            here = atlas.points[drone["point"]]
            claims[here["target"]] += 1
            if here["remaining"]:
                busy_ends[here["source"]] = busy_ends[here["target"]] = 1
        for index in range(len(drones)):
            row, here = rows[world, index], atlas.points[drones[index]["point"]]
            node = here["target"]
            row[len(claims) + drones[index]["goal"]] = 1
            if here["remaining"]:
                row[here["source"]] = 1 - here["fraction"]
                row[node] = -1 if claims[node] > 1 else here["fraction"]
                continue
            row[node] = 1
            for arc in exits_of(atlas, state["map"], node):
                if claims[arc["target"]] or (busy_ends[node] and busy_ends[arc["target"]]):
                    row[arc["target"]] = -1


@kernel
def mark_legal(atlas: Atlas, traffic: Traffic, mask: Array) -> None:
    """`mask` is (worlds, drones, nodes), and zero on entry."""
    for world in range(len(mask)):
        state = traffic.worlds[world]
        for index in range(state["drones"]):
            drone = traffic.drones[world, index]
            here = atlas.points[drone["point"]]
            mask[world, index, here["target"]] = 1
            if not (here["remaining"] or drone["arrival"]):
                for arc in exits_of(atlas, state["map"], here["target"]):
                    mask[world, index, arc["target"]] = 1
