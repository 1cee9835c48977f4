"""The shape of the source, as docs/architecture.md gives it."""

import ast
import re
from graphlib import TopologicalSorter

from support import ROOT

# From the bottom up. A module may import from its own layer and from those before it.
_LAYERS_BY_PACKAGE = [
    ("ag_comm_sim.", "allocator arrays support noise settings site scenario"),
    ("ag_comm_sim.", "channels radio mobility flight episodes"),
    ("ag_comm_sim.", "scenario_places scenario_files run_options parallel_env ros nodes vehicles"),
    ("ag_comm_agents.", "navigation policy game family probes baselines planning actors"),
    ("ag_comm_agents.", "storage catalogue evaluation environments learners training nodes"),
    ("ag_comm_bringup.", "exports results coverage web planning bags nodes run sweep"),
    ("", "ag_comm ag_comm_bringup.cli ag_comm_bringup.__main__"),
]
LAYERS = [package + name for package, names in _LAYERS_BY_PACKAGE for name in names.split()]
FILES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ROOT.glob("src/*/ag_comm*/")
    for path in package.rglob("*.py")
}
TREES = {module: ast.parse(path.read_text()) for module, path in FILES.items()}


def imports_of(module):
    """Ours, wherever they stand: in a function or under TYPE_CHECKING too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for each in node.names if node.module in FILES else ():
                submodule = f"{node.module}.{each.name}"
                yield submodule if submodule in FILES else node.module


def layer_of(module):
    found = [index for index, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}.")]
    assert found or "." not in module, f"give {module} a place in LAYERS and docs/architecture.md"
    return found[-1] if found else -1


def test_imports_point_one_way():
    upward = [
        f"{module} imports {other}"
        for module in FILES
        for other in imports_of(module)
        if layer_of(other) > layer_of(module)
    ]
    assert len(FILES) > 100
    assert upward == []


def test_no_import_goes_in_a_circle():
    order = TopologicalSorter({module: set(imports_of(module)) for module in FILES}).static_order()
    assert set(order) == set(FILES)  # a circle raises, and names its modules


def test_only_the_directions_themselves_ask_which_one_it_is():
    asking = re.compile(r"""[=!]= ["'](up|down)link["']""")
    assert [module for module, path in FILES.items() if asking.search(path.read_text())] == []


def annotations(tree):
    for node in ast.walk(tree):
        for field in ("annotation", "returns"):
            if found := getattr(node, field, None):
                yield ast.unparse(found)


def test_few_annotations_hold_any():
    """An alias such as `Style = dict[str, Any]` counts wherever it is used."""
    aliases = [
        name
        for path in FILES.values()
        for name in re.findall(
            r"^(\w+)(?:: TypeAlias)? = .*\bAny\b", path.read_text(), re.MULTILINE
        )
    ]
    loose = re.compile(rf"\b({'|'.join(['Any', *aliases])})\b")
    found = [bool(loose.search(each)) for tree in TREES.values() for each in annotations(tree)]
    assert sum(found) / len(found) < 0.05
