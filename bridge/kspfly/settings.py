"""Typed settings, and reading them from YAML with errors that name the key."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from kspfly.errors import InputError, suggest


class Settings(BaseModel):
    """Base of every settings class: immutable, finite, and strict about unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads `yes` and `on` as true, which pydantic would take for 1."""
        if isinstance(value, bool):
            kind = cls.model_fields[str(info.field_name)].annotation
            if not any(option in (bool, Any) for option in (kind, *get_args(kind))):
                raise ValueError("it is not a yes-or-no setting")
        return value

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str) -> Self:
        """Validate `values`; `source` says in an error where they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = dict.fromkeys(_explain(cls, problem) for problem in error.errors()[:5])
            raise InputError(f"{source}: {' '.join(problems)}") from None

    @classmethod
    def schema_with_defaults(cls) -> dict[str, Any]:
        """The JSON Schema, with the whole default object under "default" if there is one."""
        schema = cls.model_json_schema()
        return (
            schema if "required" in schema else schema | {"default": cls().model_dump(mode="json")}
        )


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"'{key}' is unknown. {suggest(key, dotted_keys(model))}"
    if problem["type"] == "missing":
        return f"'{key}' is missing."
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not key:
        return f"{reason}."
    return f"'{key}' cannot be {problem['input']!r:.60}: {reason[0].lower()}{reason[1:]}."


def dotted_keys(model: type[BaseModel]) -> Iterator[str]:
    """Every key of `model`, with nested ones written as `outer.inner`."""
    for name, field in model.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from (f"{name}.{key}" for key in dotted_keys(kind))


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Combine nested mappings; later layers win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                below = merged.get(key)
                merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
            else:
                merged[key] = value
    return merged


def nested(dotted_key: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 as {"a": {"b": 1}}."""
    outer, dot, inner = dotted_key.partition(".")
    return {outer: nested(inner, value) if dot else value}


def plain_data(value: Any) -> Any:
    """`value` with NumPy's numbers and tuples as JSON has them; anything else is refused."""
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"{value!r:.60} cannot be a setting or an option. Use numbers, text, lists and mappings."
    )


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which plain YAML resolves by dropping the first value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice; keep one",
                        problem_mark=key.start_mark,
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{source}{line}: {error.problem}.{cure}") from None
    except yaml.YAMLError:
        raise InputError(f"{source} is not YAML text. Save it as UTF-8.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty mapping."""
    try:
        values = parse_yaml(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon.")
    return {str(key): value for key, value in values.items()}
