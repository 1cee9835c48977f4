"""The code and files that a run's result depends on, beyond its settings."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import ag_comm_agents
import ag_comm_sim

_LARGEST_CARRIED = 100_000_000  # bytes, of a file that travels with a run
_OURS = ("ag_comm", "ag_comm_sim", "ag_comm_agents", "ag_comm_bringup")


@dataclass(frozen=True)
class Dependencies:
    """A change in `versions` makes a finished run stale. `files` go to a worker on another machine."""

    versions: dict[str, str] = field(default_factory=dict)  # a digest for each file or package
    files: dict[str, bytes] = field(default_factory=dict)  # by their paths from one of the roots

    def __or__(self, other: "Dependencies") -> "Dependencies":
        return Dependencies(self.versions | other.versions, self.files | other.files)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def on_file(path: Path, name: str) -> Dependencies:
    content = path.read_bytes()
    return Dependencies({name: digest(content)}, {name: content})


@cache
def on_packages(*names: str) -> Dependencies:
    return Dependencies({name: metadata.version(name) for name in names})


@cache
def ag_comm_digest() -> str:
    """Of the code and weights that make results. A version number would miss a checkout's changes."""
    files = [Path(__file__).with_name("work.py")]
    for package in (ag_comm_sim, ag_comm_agents):
        folder = Path(package.__path__[0])
        files += sorted([*folder.rglob("*.py"), *folder.rglob("*.safetensors")])
    return digest(b"".join(file.read_bytes() for file in files))


def on_modules(modules: Iterable[str], roots: Iterable[Path]) -> Dependencies:
    """The modules, all that they import in turn, and the files that their code names.

    The source is read and not run, so an import inside a function counts too. What lies in one of
    `roots` is also carried.
    """
    search = _Search([root.resolve() for root in roots])
    for module in modules:
        search.add_module(module)
    return search.found


class _Search:
    def __init__(self, roots: list[Path]) -> None:
        self.found = Dependencies()
        self._roots = roots
        self._modules = {*sys.stdlib_module_names, *_OURS}
        self._files: set[Path] = set()

    def add_module(self, name: str) -> None:
        """A package counts as a whole."""
        top = name.partition(".")[0]
        if top in self._modules:
            return
        self._modules.add(top)
        sources = self._sources_in_roots(top)
        for place in () if sources else _places_of(top):
            if {"site-packages", "dist-packages"} & set(place.parts):
                self.found.versions[top] = _installed_version(top)
            else:
                sources += sorted(place.rglob("*.py")) if place.is_dir() else [place]
        for source in sources:
            self._add_file(source)
            self._follow(source)

    def _sources_in_roots(self, top: str) -> list[Path]:
        for root in self._roots:
            if sources := [*root.glob(f"{top}.py"), *sorted(root.glob(f"{top}/**/*.py"))]:
                return sources
        return []

    def _follow(self, source: Path) -> None:
        for node in _syntax_nodes(source):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self.add_module(alias.name)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                self.add_module(node.module)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._add_named(node.value, source)

    def _add_named(self, text: str, source: Path) -> None:
        """Text in the code may name weights to load, or a module for `import_module`."""
        with suppress(OSError, ValueError):  # most text is no path at all
            for folder in (source.parent, *self._roots):
                if (folder / text).is_file():
                    self._add_file(folder / text)
            module = text.partition(":")[0]
            as_path = f"{module.replace('.', '/')}.py"
            if all(map(str.isidentifier, module.split("."))) and any(
                (root / as_path).is_file() for root in self._roots
            ):
                self.add_module(module)

    def _add_file(self, path: Path) -> None:
        if path in self._files:
            return
        self._files.add(path)
        inside = [path.relative_to(root) for root in self._roots if path.is_relative_to(root)]
        name = min(inside, key=lambda each: len(each.parts), default=path)
        with path.open("rb") as file:
            self.found.versions[str(name)] = hashlib.file_digest(file, "sha256").hexdigest()
        if inside and ".." not in name.parts and path.stat().st_size <= _LARGEST_CARRIED:
            self.found.files[str(name)] = path.read_bytes()


def _places_of(top: str) -> list[Path]:
    """A module's file or a package's folders; none for an optional import that is missing."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(top):
            places = spec.submodule_search_locations or [spec.origin or ""]
            return [Path(place) for place in places if place and Path(place).exists()]
    return []


def _syntax_nodes(source: Path) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError):  # a compiled module, or a file that is never imported
        yield from ast.walk(ast.parse(source.read_bytes()))


def _installed_version(top: str) -> str:
    """The installer's checksums count too, since one's own package is reinstalled under one version."""
    facts = []
    for name in _distributions().get(top, ()):
        distribution = metadata.distribution(name)
        record = (distribution.read_text("RECORD") or "").splitlines()
        facts.append(distribution.version)
        facts += sorted(line for line in record if line.startswith(top) and ".pyc," not in line)
    return digest("\n".join(facts).encode())


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
