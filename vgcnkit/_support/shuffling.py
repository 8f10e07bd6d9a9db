"""The row order that a user's function receives. A data set is sorted by label, so its own order reveals labels."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

_MAX_DEPTH = 4


def _list_references(value: Any) -> list:
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.ismethod(value):
        return [value.__self__, value.__func__]
    if inspect.isfunction(value):
        codes = [value.__code__, *filter(inspect.iscode, value.__code__.co_consts)]
        names = {name for code in codes for name in code.co_names} & value.__globals__.keys()
        captured = inspect.getclosurevars(value).nonlocals.values()
        return [*captured, *(value.__globals__[name] for name in names), *(value.__defaults__ or ())]
    if isinstance(value, dict | list | tuple):
        return list(value.values() if isinstance(value, dict) else value)
    return (
        []
        if inspect.ismodule(value) or inspect.isclass(value)
        else [*getattr(value, "__dict__", {}).values()]
    )


def _holds_rows(value: Any, n_rows: int, depth: int = 0) -> bool:
    shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", None)
    if isinstance(shape, tuple) and shape and shape[0] == n_rows:
        return True
    return depth < _MAX_DEPTH and any(
        _holds_rows(item, n_rows, depth + 1) for item in _list_references(value)
    )


def choose_row_order(
    function: Callable, n_rows: int, seed: int = 0, options: dict | None = None
) -> np.ndarray:
    """Return a random order of `n_rows` rows to pass to `function`.

    If the function, or one of its `options`, holds an array with `n_rows` rows, the order is unchanged:
    that array could not be aligned with shuffled rows.
    """
    if _holds_rows(partial(function, **options or {}), n_rows):
        return np.arange(n_rows)
    return np.random.default_rng([seed, n_rows, 1]).permutation(n_rows)
