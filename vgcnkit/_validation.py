"""The kit's one error type, and the argument checks that every stage shares."""

import difflib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any


class KitError(ValueError):
    """An error that the user can correct. The message names the cause and the remedy."""


def _suggest_name(name: Any, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""


def check_name(name: Any, known: Collection[str], kind: str) -> str:
    """Return `name` if it is known, and otherwise suggest the nearest that is."""
    if isinstance(name, str) and name in known:
        return name
    raise KitError(f"Unknown {kind} {name!r}{_suggest_name(name, known)}: choose from {', '.join(known)}.")


def check_number(value: Any, name: str, low: float, high: float = float("inf"), integer: bool = False) -> Any:
    """Return `value` if it is a number from `low` to `high`."""
    is_number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        span = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise KitError(f"{name} must be {'an integer' if integer else 'a number'} {span}, not {value!r}.")
    return value


def check_memory(n_bytes: float, operation: str, alternative: str) -> None:
    """Refuse work that cannot fit, before it starts."""
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise KitError(
            f"{operation} needs {n_bytes / 1e9:,.1f} GB of memory and {free / 1e9:.1f} GB is free: {alternative}."
        )


def check_length(values: Any, expected_length: int, name: str) -> None:
    """Raise `KitError` unless `values` has one entry for each row of the features."""
    if len(values) != expected_length:
        raise KitError(
            f"{name} has {len(values)} entries for {expected_length} rows of features: pass one for each."
        )


def resolve_function(reference: Any, table: Mapping[str, Any], kind: str) -> Any:
    """Return the entry of `table` or the `module:function` that a string names. Other values pass through."""
    if not isinstance(reference, str):
        return reference
    if ":" not in reference:
        return table[check_name(reference, table, kind)]
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise KitError(f"Cannot import the {kind} {reference!r}: {error}.") from error


def get_option_names(function: Callable, n_positional: int) -> list[str]:
    """Return the named parameters of `function` after its first `n_positional`."""
    parameters = list(inspect.signature(function).parameters.values())[n_positional:]
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def get_option_defaults(function: Callable, n_positional: int) -> dict[str, Any]:
    """Return the same parameters with their defaults; None where there is no default."""
    parameters = inspect.signature(function).parameters
    defaults = {name: parameters[name].default for name in get_option_names(function, n_positional)}
    return {name: None if value is inspect.Parameter.empty else value for name, value in defaults.items()}


def drop_unset(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def check_options(options: Mapping[str, Any], accepted: Collection[str], user: str) -> dict[str, Any]:
    """Return the options that are not None. Raises `KitError` if one of them is not `accepted`."""
    for name in drop_unset(options).keys() - set(accepted):
        valid = f"Its options: {', '.join(accepted)}." if accepted else "It has no options."
        raise KitError(f"The option {name!r} is not used by {user}{_suggest_name(name, accepted)}. {valid}")
    return drop_unset(options)


def get_function_name(function: Any) -> Any:
    """Return a report's text for a function or `functools.partial`. Other values pass through."""
    if isinstance(function, partial) and not hasattr(function, "__name__"):
        arguments = [
            *map(repr, function.args),
            *(f"{key}={value!r}" for key, value in function.keywords.items()),
        ]
        return f"{get_function_name(function.func)}({', '.join(arguments)})"
    return getattr(function, "__name__", type(function).__name__) if callable(function) else function
