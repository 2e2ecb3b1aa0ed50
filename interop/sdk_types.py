"""Checks JSON against the TypedDicts of a client library. A key that they lack is an error."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def mismatches(value: object, kind: Any, path: str = "body") -> Iterator[str]:
    """Each way in which `value` is not a `kind`. Pydantic would leave an Iterable unread."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (object, Any):
        return
    if origin in (Annotated, Required, NotRequired):
        yield from mismatches(value, arguments[0], path)
    elif origin in (Union, UnionType):
        yield from min((list(mismatches(value, choice, path)) for choice in arguments), key=len)
    elif origin is Literal:
        if value not in arguments:
            yield f"{path} is {value!r}, not one of {arguments}"
    elif is_typeddict(kind) and isinstance(value, dict):
        fields = get_type_hints(kind, include_extras=True)
        for name, field in fields.items():
            marker: object = get_origin(field)
            if name in value:
                yield from mismatches(value[name], field, f"{path}.{name}")
            elif marker is Required:
                yield f"{path} lacks {name}"
        yield from (f"{path}.{name} is unknown" for name in value if name not in fields)
    elif origin is dict and isinstance(value, dict):
        for name, inner in value.items():
            yield from mismatches(inner, arguments[1], f"{path}.{name}")
    elif origin not in (None, dict) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from mismatches(item, arguments[0], f"{path}[{index}]")
    elif type(value) is not kind and (type(value), kind) != (int, float):
        yield f"{path} is not a {kind}"
