"""How a setting is declared and checked."""

import dataclasses
import math
import os
import typing
from typing import Any, TypeVar

from owl2vec_spark.errors import InputError

Value = TypeVar("Value")


def option(
    default: Value,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    minimum: float | None = None,
    maximum: float | None = None,
    file: bool = False,
    changes_result: bool = True,
) -> Value:
    """A field that is a keyword, a TOML key and a flag at once.

    `file` marks a path whose content, not its name, decides whether a stage can be reused.
    """
    metadata = {
        "help": help,
        "choices": choices,
        "minimum": minimum,
        "maximum": maximum,
        "file": file,
        "changes_result": changes_result,
    }
    return dataclasses.field(default=default, metadata=metadata)


def value_type(field: dataclasses.Field[Any]) -> Any:
    """bool, int, float, str or tuple."""
    if typing.get_origin(field.type) is tuple:
        return tuple
    return (typing.get_args(field.type) or [field.type])[0]


def checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """The value in its one canonical form, or an error that says what the setting takes."""
    if value is None and field.default is None:
        return None
    kind = value_type(field)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if hasattr(value, "item"):  # a numpy scalar
        value = value.item()
    if kind is tuple:
        items = value.split(",") if isinstance(value, str) else value
        if not isinstance(items, list | tuple | set) or not all(isinstance(i, str) for i in items):
            raise InputError(f"{field.name} takes a list of strings, not {value!r}.")
        unique = dict.fromkeys(_chosen(field, item.strip()) for item in items if item.strip())
        unordered = field.metadata["choices"] or isinstance(items, set)
        return tuple(sorted(unique) if unordered else unique)
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (kind is float and not math.isfinite(value)):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise InputError(f"{field.name} takes {wanted[kind]}, not {value!r}.")
    minimum, maximum = field.metadata["minimum"], field.metadata["maximum"]
    maximum = 2**31 - 1 if maximum is None and kind is int else maximum
    if minimum is not None and value < minimum:
        raise InputError(f"{field.name} must be at least {minimum}, not {value}.")
    if maximum is not None and value > maximum:
        raise InputError(f"{field.name} must be at most {maximum}, not {value}.")
    return _chosen(field, value) if kind is str else value


def _chosen(field: dataclasses.Field[Any], value: str) -> str:
    if not (choices := field.metadata["choices"]):
        return value
    if value.lower() not in choices:
        raise InputError(f"{field.name} is one of {', '.join(choices)}, not {value!r}.")
    return value.lower()
