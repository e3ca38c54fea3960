"""Reading YAML into option dataclasses.

The dataclasses give each value its type, and YAML's guesses do not, so `language: no` is
Norwegian and `1e-3` is a number.
"""

import dataclasses
import difflib
import logging
import os
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NewType, TypeVar

import pydantic
import yaml

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import read_lines

MAX_CHARACTERS = 1_000_000
_BASE = "based_on"
# Keys that the options.yaml of an earlier release has, each with what takes its place.
_RETIRED = {
    "recovery.one_best_only": "give the first pass's transcript in place of its lattices",
    "recovery.narrowing": "raise recovery.threshold to change less",
    "ranking": "use recipes/news/run.sh",
    "perplexity": "use recipes/news/run.sh",
    "list_sizes.rankers": "train each model, and give them as list_sizes.models",
}

logger = logging.getLogger(__name__)

NameOrPath = NewType("NameOrPath", str)  # a path if something is there, and else a name
Options = TypeVar("Options")
_Keys = tuple[str, ...]
_Places = dict[_Keys, tuple[Path | str, int | None]]


def load_options(
    kind: type[Options], path: Path, data: Path | None = None, overrides: Sequence[str] = ()
) -> Options:
    """Read a file, laid over the one that it is `based_on`, and then `KEY.KEY=VALUE` overrides.

    Relative paths start from `data`, or else from their file's folder. Those in overrides start
    from the current folder.
    """
    values: dict[str, Any] = {}
    places: _Places = {(): (path, None)}
    for file, node in _layers(path, ()):
        reader = _Reader(file, data or file.parent, places)
        values = merge(values, reader.read(node, kind, ()))
    for override in overrides:
        reader = _Reader(f"--set {override}", Path(), places)
        values = merge(values, reader.read(_override_node(override), kind, ()))
    try:
        return pydantic.TypeAdapter(kind).validate_python(_without_removed(values))
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        keys = tuple(map(str, error["loc"]))
        while keys not in places:
            keys = keys[:-1]
        source, line = places[keys]
        if error["type"] == "missing":
            raise InputError(source, f"{'.'.join(map(str, error['loc']))} is missing") from invalid
        cause = error["msg"].replace("Input should", "it should").partition(", unable")[0]
        raise InputError(source, f"{'.'.join(keys)} is {error['input']!r}; {cause}", line) from None
    except OnomaError as error:
        raise InputError(path, str(error)) from error


def dump_options(options: Any) -> str:
    """YAML that gives every option, and that `load_options` reads back."""
    values = pydantic.TypeAdapter(type(options)).dump_python(options, mode="json")
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def _layers(path: Path, children: tuple[Path, ...]) -> Iterator[tuple[Path, yaml.Node]]:
    if path.resolve() in children:
        raise InputError(path, "is based on itself")
    node = _compose(_read_text(path), path)
    if not isinstance(node, yaml.MappingNode):
        raise InputError(path, "not a configuration: it should hold lines of `key: value`")
    for key, value in node.value:
        if _key_name(key) == _BASE:
            yield from _layers(path.parent / str(value.value), (*children, path.resolve()))
    node.value = [(key, value) for key, value in node.value if _key_name(key) != _BASE]
    yield path, node


def _read_text(path: Path) -> str:
    lines: list[str] = []
    size = 0
    for number, line in read_lines(path):
        size += len(line) + number - len(lines)
        if size > MAX_CHARACTERS:
            raise InputError(path, f"over {MAX_CHARACTERS:,} characters: not a configuration")
        lines += [""] * (number - 1 - len(lines)) + [line.rstrip()]
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page


def _compose(text: str, source: Path | str) -> yaml.Node | None:
    try:
        return yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise InputError(source, f"not YAML: {cause}", line) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(source, f"not YAML: {str(error).splitlines()[0]}") from error


def _override_node(override: str) -> yaml.Node:
    keys, equals, text = override.partition("=")
    if not equals:
        raise OnomaError(f"--set {override}: write it as KEY=VALUE")
    node = _compose(text.strip() or "null", f"--set {override}")
    for key in reversed(keys.strip().split(".")):
        node = yaml.MappingNode("", [(yaml.ScalarNode("", key), node)])
    assert node is not None
    return node


def _key_name(key: yaml.Node) -> str:
    return str(key.value).strip().lower().replace("-", "_").replace(" ", "_")


class _Removed:
    """A section or an entry set to null: as if no layer had given it."""


@dataclasses.dataclass(frozen=True)
class _Reader:
    source: Path | str
    root: Path
    places: _Places

    def read(self, node: yaml.Node, hint: Any, keys: _Keys) -> Any:
        kinds = typing.get_args(hint) if _is_union(hint) else (hint,)
        kind = kinds[0]
        origin = typing.get_origin(kind) or kind
        if node.tag.endswith(":null"):
            return None if type(None) in kinds else _Removed
        if dataclasses.is_dataclass(kind) or origin in (dict, Mapping):
            return dict(self._entries(node, kind, keys))
        if origin in (tuple, list, Sequence):
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            item_hint = typing.get_args(kind)[0]
            return _without_removed([self.read(item, item_hint, keys) for item in items])
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, f"{'.'.join(keys)} takes a single value")
        if kind in (Path, NameOrPath):
            path = (self.root / os.path.expanduser(node.value)).absolute()  # noqa: PTH111
            return str(path) if kind is Path or path.exists() else node.value
        if origin is typing.Literal:
            choices = {str(choice).lower(): choice for choice in typing.get_args(kind)}
            return choices.get(node.value.lower(), node.value)
        return node.value

    def _entries(self, node: yaml.Node, kind: Any, keys: _Keys) -> Iterator[tuple[str, Any]]:
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, f"{'.'.join(keys)} takes lines of `key: value`")
        hints = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else None
        seen = set()
        for key, value in node.value:
            if key.tag.endswith(":merge"):
                raise self._error(key, f"`<<` is not supported; use {_BASE}")
            name = str(key.value) if hints is None else _key_name(key)
            inner = (*keys, name)
            if name in seen:
                raise self._error(key, f"{'.'.join(inner)} is given twice")
            if hints is not None and name not in hints:
                if (dotted := ".".join(inner)) not in _RETIRED:
                    raise self._error(key, _unknown_key(name, kind, keys))
                if value.value and not value.tag.endswith(":null"):
                    logger.warning(
                        "%s", self._error(key, f"{dotted} is ignored: {_RETIRED[dotted]}")
                    )
                continue
            seen.add(name)
            self.places[inner] = self.source, self._line(key)
            hint = typing.get_args(kind)[1] if hints is None else hints[name]
            yield name, self.read(value, hint, inner)

    def _line(self, node: yaml.Node) -> int | None:
        return node.start_mark.line + 1 if isinstance(self.source, Path) else None

    def _error(self, node: yaml.Node, cause: str) -> InputError:
        return InputError(self.source, cause, self._line(node))


def _is_union(hint: Any) -> bool:
    return typing.get_origin(hint) in (typing.Union, types.UnionType)


def _unknown_key(name: str, kind: Any, keys: _Keys) -> str:
    known = [field.name for field in dataclasses.fields(kind)] + ([] if keys else [_BASE])
    below = [each for each in _all_keys(kind) if each[-1] == name]
    close = difflib.get_close_matches(name, known, 1)
    unknown = f"unknown key {'.'.join((*keys, name))}"
    if meant := [".".join((*keys, *each)) for each in [*below, *([key] for key in close)]]:
        return f"{unknown}; did you mean {' or '.join(meant)}?"
    return f"{unknown}; the keys here are {', '.join(known)}"


def _all_keys(kind: Any) -> Iterator[_Keys]:
    if typing.get_origin(kind) in (dict, Mapping):
        yield from (("NAME", *keys) for keys in _all_keys(typing.get_args(kind)[1]))
    elif _is_union(kind):
        yield from _all_keys(typing.get_args(kind)[0])
    elif dataclasses.is_dataclass(kind):
        for name, hint in typing.get_type_hints(kind).items():
            yield (name,)
            yield from ((name, *keys) for keys in _all_keys(hint))


def merge(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merge(under.get(key), value) for key, value in over.items()}


def _without_removed(values: Any) -> Any:
    if isinstance(values, list):
        return [_without_removed(value) for value in values if value is not _Removed]
    if isinstance(values, dict):
        kept = ((key, value) for key, value in values.items() if value is not _Removed)
        return {key: _without_removed(value) for key, value in kept}
    return values
