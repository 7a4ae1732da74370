"""Typed settings, with errors that name the key and the cure."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import takewhile
from typing import Any, Self, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from kspfly.errors import InputError, suggest

MAX_VALUES = 50_000  # a 16-character stretch of text counts as one
MAX_DEPTH = 16
SECTIONS = ("agent", "training", "evaluation")  # every other key is a setting of the task


class Settings(BaseModel):
    """Base of every settings class: immutable, finite, and strict about unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads `yes` and `on` as true, which pydantic would take for 1."""
        if isinstance(value, bool):
            kind = cls.model_fields[str(info.field_name)].annotation
            if not any(option in (bool, Any) for option in (kind, *get_args(kind))):
                raise ValueError("it is not a yes-or-no setting (in YAML, put such text in quotes)")
        return value

    @field_validator("format", mode="before", check_fields=False)
    @classmethod
    def _format_in_quotes(cls, value: Any) -> Any:
        """pydantic reads a quoted number everywhere but in a Literal."""
        return int(value) if isinstance(value, str) and value.isdecimal() else value

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str) -> Self:
        """Validate `values`; `source` says in an error where they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = error.errors()[:5]
            text = " ".join(dict.fromkeys(_explain(cls, problem) for problem in problems))
            key = takewhile(lambda part: isinstance(part, str), problems[0]["loc"])
            raise InputError(f"{source}: {text}", ".".join(map(str, key))[:200]) from None

    @classmethod
    @cache
    def schema_with_defaults(cls) -> dict[str, Any]:
        """The JSON Schema, with the whole default object under "default" if there is one."""
        schema = cls.model_json_schema()
        return (
            schema if "required" in schema else schema | {"default": cls().model_dump(mode="json")}
        )


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        # Within a list, a key is known by the path without the index.
        path = ".".join(part for part in problem["loc"] if isinstance(part, str))
        return f"'{key:.80}' is unknown. {suggest(path[:80], dotted_keys(model))}"
    if problem["type"] == "missing":
        return f"'{key}' is missing."
    if problem["input"] is None and key:
        return f"'{key}' is given no value. Give it one, or leave it out."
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


class FileContent(dict[str, Any]):
    """It replaces what an earlier layer has: two aircraft must not blend into one."""


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Combine nested mappings; later layers win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping) and not isinstance(value, FileContent):
                below = merged.get(key)
                inner = merge(below if isinstance(below, Mapping) else {}, value)
                merged[key] = FileContent(inner) if isinstance(below, FileContent) else inner
            else:
                merged[key] = value
    return merged


def split_sections(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A user's settings as (the task's, the sections)."""
    sections = {name: values[name] for name in SECTIONS if values.get(name) is not None}
    for name, section in sections.items():
        if not isinstance(section, Mapping):
            raise InputError(f"'{name}' is a group of settings. Write {name}.KEY=VALUE.", name)
    return {key: value for key, value in values.items() if key not in SECTIONS}, sections


def nested(dotted_key: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 as {"a": {"b": 1}}."""
    for key in reversed(dotted_key.split(".", MAX_DEPTH)):
        value = {key: value}
    return value


def plain_data(value: Any) -> Any:
    """A copy of `value` as JSON would have it, within the limits on size. All else is refused."""
    budget = MAX_VALUES

    def convert(item: Any, depth: int) -> Any:
        nonlocal budget
        budget -= 1 + (len(item) // 16 if isinstance(item, str) else 0)
        if budget < 0 or depth > MAX_DEPTH:
            raise InputError(
                f"Settings can hold {MAX_VALUES:,} values, nested {MAX_DEPTH} deep, and these "
                "are larger or deeper. Check that they are what you meant to give."
            )
        if isinstance(item, np.ndarray | np.generic):
            item = item.tolist()
        if isinstance(item, Mapping):
            return {convert(str(key), depth): convert(item[key], depth + 1) for key in item}
        if isinstance(item, list | tuple):
            return [convert(each, depth + 1) for each in item]
        if item is None or isinstance(item, str | int | float):
            return item
        raise InputError(
            f"{item!r:.60} cannot be a setting or an option. Use numbers, text, lists and mappings."
        )

    return convert(value, 0)
