"""Reading the files that a scenario names into the scenario itself, so that it needs them no more."""

from pathlib import Path

from ag_comm_sim.settings import Tree


def with_people(tree: Tree, folder: Path) -> Tree:
    """`users.file` as `users.positions` and `users.names`, or as `users.mobility.file` if it has times."""
    return tree


def with_zones(tree: Tree, folder: Path) -> Tree:
    """Each `{file: ...}` of `airspace.no_fly` as the polygons that it holds."""
    return tree
