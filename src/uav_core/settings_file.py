"""YAML files and KEY=VALUE pairs to a validated model, with errors that name the key."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from uav_core.errors import InputError
from uav_core.files import read_text


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


S = TypeVar("S", bound=Section)


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, where YAML's own rule would silently drop the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _parse(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{origin} is not valid YAML: {error}") from error


def read_yaml(path: Path) -> dict[str, Any]:
    content = _parse(read_text(path, max_bytes=1_000_000), str(path)) or {}
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon.")
    return content


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"'{assignment}' is not of the form KEY=VALUE.")
        values[key.strip()] = _parse(value, f"The value of {key}")
    return values


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def build(model: type[S], *layers: Mapping[str, Any]) -> S:
    """Later layers win. Keys may be nested or dotted; an empty value stands for the default."""
    tree: dict[str, Any] = {}
    for key, value in {key: value for layer in layers for key, value in flatten(layer)}.items():
        if value is None:
            continue
        *parents, leaf = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise InputError(f"Setting '{parent}' is given both a value and the key '{key}'.")
        branch[leaf] = branch.get(leaf, {}) if value == {} else value
    try:
        return model.model_validate(tree)
    except ValidationError as error:
        raise InputError("\n".join(_explain(model, problem) for problem in error.errors())) from error


def dotted_names(model: type[BaseModel], entry: str = "NAME") -> Iterator[str]:
    """Every key of a model. `entry` stands for the names in a section that is a mapping."""
    for name, field in model.model_fields.items():
        inner: list[Any] = [
            kind for kind in (field.annotation, *get_args(field.annotation)) if hasattr(kind, "model_fields")
        ]
        prefix = name if field.annotation in inner else f"{name}.{entry}"
        yield from (f"{prefix}.{child}" for child in dotted_names(inner[0])) if inner else [name]


def _explain(model: type[Section], problem: Mapping[str, Any]) -> str:
    parts = [str(part) for part in problem["loc"]]
    key = ".".join(parts)
    if problem["type"] == "missing":
        return f"Setting '{key}' is missing."
    if problem["type"] != "extra_forbidden":
        return f"Setting '{key}' cannot be {problem['input']!r}: {problem['msg']}."
    key, _ = next(flatten({key: problem["input"]}))
    names = list(dotted_names(model, entry=parts[1] if len(parts) > 2 else "NAME"))
    return f"Unknown setting '{key}'. Did you mean '{difflib.get_close_matches(key, names, n=1, cutoff=0)[0]}'?"
