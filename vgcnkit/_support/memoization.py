"""An in-memory cache for pure functions of large arrays."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

_MAX_ENTRIES = 4


def _make_key(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    return value


def memoize[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Reuse the last few results, keyed by the content of the arguments. Callers must not modify a result."""
    results: dict[tuple, T] = {}

    @wraps(function)
    def call_or_reuse(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (*map(_make_key, args), *((name, _make_key(value)) for name, value in kwargs.items()))
        results[key] = results.pop(key) if key in results else function(*args, **kwargs)
        if len(results) > _MAX_ENTRIES:
            del results[next(iter(results))]
        return results[key]

    return call_or_reuse
