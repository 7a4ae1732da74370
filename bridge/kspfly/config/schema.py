"""What a client knows of settings that it has no class for: their JSON Schema."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Document = Mapping[str, Any]
_ANYTHING = {"anyOf": [{"type": name} for name in ("null", "boolean", "number", "array", "object")]}


@dataclass(frozen=True)
class Marker:
    """In `Annotated`, tells clients something about a setting, as `x-NAME` in its schema."""

    name: str
    value: Any = True

    def __hash__(self) -> int:
        return hash(self.name)

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> dict[str, Any]:
        return {**handler(core_schema), f"x-{self.name}": self.value}


# For a switch that helps whoever flies. `eval` scores a policy without it too, and pilots so.
AID = Marker("aid")
# For one whose default may give way to what suits the aircraft. A policy keeps the value it got.
FITTED = Marker("fitted")


class Schema:
    """Every form that one setting may take. It is false if nothing is known of the setting."""

    def __init__(self, *documents: Document) -> None:
        # Each form is kept with the definitions that its references point into.
        self._forms = [form for each in documents for form in _forms(each, each.get("$defs", {}))]

    def __bool__(self) -> bool:
        return bool(self._forms)

    def __getitem__(self, key: str | int) -> "Schema":
        """Of an item in a list, or of a key in a mapping, which may be written `outer.inner`."""
        name, _, rest = key.partition(".") if isinstance(key, str) else (key, "", "")
        inner = Schema()
        for form, definitions in self._forms:
            for part in filter(None, _parts(form, name)):
                inner._forms += _forms(_ANYTHING if part is True else part, definitions)
        return inner[rest] if rest else inner

    def listed(self) -> "Schema":
        """Of a list of such values."""
        lists = ({"type": "array", "items": form, "$defs": known} for form, known in self._forms)
        return Schema(*lists)

    @property
    def types(self) -> set[str]:
        """In JSON's words: "string", "number", "null" and so on."""
        return {form["type"] for form, _ in self._forms if "type" in form}

    @property
    def description(self) -> str:
        return self._forms[0][0].get("description", "") if self else ""

    def marker(self, name: str) -> Any:
        return next((form[f"x-{name}"] for form, _ in self._forms if f"x-{name}" in form), None)


def within(dotted_key: str, document: Document) -> Document:
    """The schema of settings that hold `document` under that key. `[]` stands for a list."""
    outer = document
    for key in reversed(dotted_key.split(".")):
        outer = {"type": "array", "items": outer} if key == "[]" else {"properties": {key: outer}}
    return {**outer, "$defs": document.get("$defs", {})}


def _forms(node: Document, definitions: Document) -> Iterator[tuple[Document, Document]]:
    yield node, definitions
    if "$ref" in node:
        yield from _forms(definitions.get(node["$ref"].rpartition("/")[2], {}), definitions)
    for option in (*node.get("anyOf", ()), *node.get("oneOf", ())):
        yield from _forms(option, definitions)


def _parts(form: Document, key: str | int) -> list[Any]:
    if isinstance(key, int):
        return form.get("prefixItems", [])[key : key + 1] or [form.get("items")]
    if key in form.get("properties", {}):
        return [form["properties"][key]]
    return [form.get("additionalProperties"), *form.get("patternProperties", {}).values()]
