"""YAML as people write it."""

import re
from pathlib import Path
from typing import Any

import yaml

from kspfly.config.schema import Schema
from kspfly.config.settings import plain_data
from kspfly.errors import InputError

MAX_BYTES = 2**20
MAX_BRACKETS = 32

_INTEGER, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"
_TEXT, _NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"
_JSON_TYPES = {
    _INTEGER: {"integer", "number"},
    _FLOAT: {"number"},
    _NULL: {"null"},
    "tag:yaml.org,2002:bool": {"boolean"},
}
_QUOTED = re.compile(r"""'([^']|'')*'|"([^"]|\\")*\"""")
_REPLACED = (_INTEGER, _FLOAT, "tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")
# In double quotes, where YAML would turn the \n of C:\new into a line break.
_WINDOWS_PATH = re.compile(
    r'"((?:[A-Za-z]:|\.\.?|~)\\(?!\\)[^"\n]*|[^"\\\n]+\\(?![\\xu])[^"\n]*\.ya?ml)"'
)


class _Loader(yaml.SafeLoader):
    """Reads what people mean, where plain YAML 1.1 would silently read something else."""

    # Numbers are decimal: a heading of 045 is not octal, 1e-3 is no text, and 1:30 is not 90.
    yaml_implicit_resolvers = {  # noqa: RUF012 - as in PyYAML
        first: [resolver for resolver in resolvers if resolver[0] not in _REPLACED]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _problem(f"'{key.value}' is given twice; keep one", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def fetch_flow_collection_start(self, token: Any) -> None:
        if self.flow_level >= MAX_BRACKETS:
            raise _problem(f"brackets are nested over {MAX_BRACKETS} deep", self.get_mark())
        super().fetch_flow_collection_start(token)

    def scan_flow_scalar(self, style: str) -> Any:
        if path := _WINDOWS_PATH.match(self.prefix(300)):
            start = self.get_mark()
            self.forward(path.end())
            return yaml.ScalarToken(path[1], False, start, self.get_mark(), style)
        return super().scan_flow_scalar(style)


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)


_Loader.add_implicit_resolver(_INTEGER, re.compile(r"[-+]?[0-9][0-9_]{0,40}$"), "-+0123456789")
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?([0-9][0-9_]*\.?|\.[0-9])[0-9]*([eE][-+]?[0-9]+)?$"), "-+.0123456789"
)
_Loader.add_constructor(_INTEGER, lambda _, node: int(node.value.replace("_", "")))


class _ArgumentLoader(_Loader):
    """A command line has no comments, anchors or tags, so their marks are letters in a name."""

    def peek(self, index: int = 0) -> str:
        character = super().peek(index)
        return "x" if character in "#&*!%@`|>" else character


def _keep_text(node: yaml.Node, schema: Schema, seen: set[int]) -> None:
    """Where a setting takes text, and not what `007` or `no` looks like, read it as written."""
    if not schema or id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            _keep_text(value, schema[key.value] if key.id == "scalar" else Schema(), seen)
    elif isinstance(node, yaml.SequenceNode):
        for at, item in enumerate(node.value):
            _keep_text(item, schema[at], seen)
    elif node.value and "string" in schema.types:
        node.tag = node.tag if schema.types & _JSON_TYPES.get(node.tag, set()) else _TEXT


def parse_argument(text: str, source: str, schema: Schema | None = None) -> Any:
    """One value from a command line: YAML, except that text needs no quotes."""
    types = schema.types if schema else set()
    group = {"[": "array", "{": "object"}.get(text[:1])
    whole = "string" in types and group not in types and not _QUOTED.fullmatch(text)
    return parse_yaml(text, source, schema, _ArgumentLoader, one_scalar=whole)


def parse_yaml(
    text: str | bytes,
    source: str,
    schema: Schema | None = None,
    loader_type: type[_Loader] = _Loader,
    one_scalar: bool = False,
) -> Any:
    try:
        loader = loader_type(text)
        node: yaml.Node | None
        if one_scalar:
            node = yaml.ScalarNode(loader.resolve(yaml.ScalarNode, text, (True, False)), text)
        elif (node := loader.get_single_node()) is None:
            return None
        _keep_text(node, schema or Schema(), set())
        return plain_data(loader.construct_document(node))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if "\N{NO-BREAK SPACE}" in (getattr(error.problem_mark, "buffer", None) or ""):
            cure = " It holds no-break spaces, as text from a web page does: retype them."
        raise InputError(f"{source}{line}: {error.problem}.{cure}") from None
    except yaml.YAMLError:
        raise InputError(f"{source} is not YAML text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be settings.") from None
    except (ValueError, LookupError, AttributeError) as error:  # our limits, or a wrong !!tag
        raise InputError(f"{source}: {error}") from None


def read_yaml(path: Path, schema: Schema | None = None) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty mapping."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, far too large for settings. Check the path.")
    values = parse_yaml(content, str(path), schema)
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon.")
    return values or {}
