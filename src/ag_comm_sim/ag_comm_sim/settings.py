"""Reading YAML files and `--set` overrides into validated settings, with useful errors."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.reading import read_at_most

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 20
MAX_VALUES = 100_000  # with aliases expanded

# Settings that are not checked yet: text, or lists and dictionaries that hold more of the same.
Tree: TypeAlias = object

_EXPONENT = re.compile(r"[0-9]+\.?[0-9]*[eE]\+?[0-9]+")
_NOTHING = ("", "~", "null", "Null", "NULL")


class Settings(BaseModel):
    """A section of a settings file: immutable, finite, and without unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type(cls, data: Tree) -> Tree:
        """A known key that is left empty takes its default, and `1e3` is a whole number too."""
        if not isinstance(data, dict):
            return data
        counts = {
            name
            for name, field in cls.model_fields.items()
            if field.annotation in (int, int | None)
        }
        return {
            key: float(value) if key in counts and _EXPONENT.fullmatch(str(value)) else value
            for key, value in data.items()
            if value is not None or key not in cls.model_fields
        }


S = TypeVar("S", bound=BaseModel)


class _TreeBuilder:
    """Builds plain data in which every scalar stays text until a setting gives it a type.

    YAML 1.1's own typing would read `1e6` as a word, `010` as eight and `1:30` as ninety.
    """

    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Tree, int]] = {}
        self._values = 0

    def document(self) -> Tree:
        tree = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if tree is not None:
                    raise self._error(event, "a second document starts here; keep one per file")
                tree = self._node(event, depth=0)
        return tree

    def _node(self, event: yaml.Event, depth: int) -> Tree:
        before = self._values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"no anchor is named '{event.anchor}'")
            value, size = self._anchors[event.anchor]
            self._count(event, size)
            return value
        self._count(event, 1)
        if depth > MAX_NESTING:
            raise self._error(event, f"nested more than {MAX_NESTING} deep")
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.value in _NOTHING and not event.style else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth + 1)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _mapping(self, depth: int) -> dict[str, Tree]:
        mapping: dict[str, Tree] = {}
        for event in self._children():
            key = self._node(event, depth)
            if not isinstance(key, str):
                raise self._error(event, "a key must be a word")
            if key in mapping:
                raise self._error(event, f"'{key}' is given twice; keep one")
            mapping[key] = self._node(next(self._events), depth)
        return mapping

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, event: yaml.Event, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self._error(event, f"more than {MAX_VALUES:,} values, counting aliases")

    def _error(self, event: yaml.Event, problem: str) -> InputError:
        line = event.start_mark.line + 1 if event.start_mark else 1
        return InputError(f"{self._source}, line {line}: {problem}")


def parse_yaml(text: str | bytes, source: str) -> Tree:
    try:
        return _TreeBuilder(yaml.parse(text, yaml.CBaseLoader), source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{source}, line {line}: not valid YAML ({error.problem}); "
            "check brackets and quotes, and indent with spaces"
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{source}: not UTF-8 text; save it as UTF-8") from None


def read_yaml(path: Path) -> Tree:
    content = read_at_most(path, MAX_FILE_BYTES)
    return parse_yaml(content.replace("\N{NO-BREAK SPACE}".encode(), b" "), str(path))


def override(tree: Tree, assignments: Sequence[str]) -> dict[str, Tree]:
    """A copy of `tree` with each `section.key=value` applied."""
    changed = _section(tree)
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text) or key.count(".") > MAX_NESTING:
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in users.count=20")
        changed = replaced(changed, key, parse_yaml(text, f"--set {key}"))
    return changed


def replaced(tree: Tree, key: str, value: Tree) -> dict[str, Tree]:
    """A copy of `tree` with `value` under a key such as `users.count`."""
    first, dot, rest = key.partition(".")
    section = _section(tree)
    return section | {first: replaced(section.get(first), rest, value) if dot else value}


def value_at(tree: Tree, key: str) -> Tree:
    for part in key.split("."):
        tree = _section(tree).get(part)
    return tree


def _section(tree: Tree) -> dict[str, Tree]:
    return tree if isinstance(tree, dict) else {}


def validate(model: type[S], tree: Tree, source: str) -> S:
    """Check `tree` against `model`."""
    try:
        return model.model_validate({} if tree is None else tree)
    except ValidationError as error:
        problems = [_explain(model, details) for details in error.errors()[:5]]
        raise InputError("\n".join(f"{source}: {problem}" for problem in problems)) from None


def _explain(model: type[BaseModel], details: ErrorDetails) -> str:
    path = [str(part) for part in details["loc"]]
    key = ".".join(path)
    if details["type"] == "extra_forbidden":
        if ":" in path[-1]:
            return f"unknown key '{key}'; put a space after the colon"
        return f"unknown key '{key}'; {suggest(path[-1], _keys_at(model, path[:-1]))}"
    if details["type"] == "value_error":
        return f"{key + ': ' if key else ''}{details['ctx']['error']}"
    if details["type"] == "missing":
        return f"{key} is missing"
    wanted = details["msg"].replace("Input should", "should").split(", unable")[0]
    if details["type"] == "model_type":
        wanted = f"should be a section with the keys {', '.join(_keys_at(model, path))}"
    return f"{key or 'the file'} is {str(details['input'])[:40]!r}, but {wanted}"


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        if field := model.model_fields.get(key):
            model = next(_sections_in(field.annotation), model)
    return list(model.model_fields)


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
