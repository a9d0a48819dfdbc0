"""MATLAB values as one row of doubles, which every MATLAB release passes unchanged, as does a file.

A value is a tag and then:

    NUMBERS, FLAGS  the number of dimensions, the size, the entries column by column
    TEXT            the number of bytes, the bytes in UTF-8
    TEXTS           the number of texts, the number of bytes in each, all the bytes
    CELL            the number of values, the values
    STRUCT          the field names as a TEXTS value, a value for each
    HANDLE          the number by which MATLAB knows a function handle

The other end is ``+egopy/+internal/encode.m`` and ``decode.m``.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ego_py.arrays import Array

VERSION = 2
NUMBERS, FLAGS, TEXT, TEXTS, CELL, STRUCT, HANDLE = range(1, 8)
_LONGEST_FIELD_NAME = 63


def encode(value: Any) -> Array:
    """None becomes ``[]``, a flat array a column, a list a cell array and a mapping a struct."""
    return np.concatenate(list(_pieces(value)), dtype=np.float64)


def _pieces(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        data = value.encode(errors="replace")
        yield [TEXT, len(data), *data]
    elif isinstance(value, Mapping):
        yield [STRUCT, *_texts([_field_name(key) for key in value])]
        for item in value.values():
            yield from _pieces(item)
    elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        yield _texts(value)
    elif isinstance(value, list | tuple):
        yield [CELL, len(value)]
        for item in value:
            yield from _pieces(item)
    else:
        array = np.empty((0, 0)) if value is None else np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"a {type(value).__name__} cannot be sent to MATLAB")
        size = array.shape + (1,) * (2 - array.ndim)
        yield [FLAGS if array.dtype == bool else NUMBERS, len(size), *size]
        yield array.ravel(order="F")


def _texts(texts: Any) -> list[int]:
    data = [text.encode(errors="replace") for text in texts]
    return [TEXTS, len(data), *map(len, data), *b"".join(data)]


def _field_name(key: object) -> str:
    name = re.sub(r"\W", "_", str(key), flags=re.ASCII)
    return (name if name[:1].isalpha() else f"x{name}")[:_LONGEST_FIELD_NAME]


def decode(row: Any, handle: Callable[[int], Any] = int) -> Any:
    """A 1-by-1 array becomes a float or a bool; other arrays keep their size. `handle` wraps handles."""
    return _Reader(np.asarray(row, dtype=np.float64).reshape(-1), handle).value()


class _Reader:
    def __init__(self, row: Array, handle: Callable[[int], Any]) -> None:
        self._rest = row
        self._handle = handle

    def value(self) -> Any:
        tag = self._count()
        if tag in (NUMBERS, FLAGS):
            size = self._take(self._count()).astype(int)
            array = self._take(size.prod()).reshape(size, order="F")
            array = array.astype(float if tag == NUMBERS else bool, order="C")
            return array.item() if array.size == 1 else array
        if tag == TEXT:
            return self._text(self._count())
        if tag == TEXTS:
            return [self._text(int(length)) for length in self._take(self._count())]
        if tag == CELL:
            return [self.value() for _ in range(self._count())]
        if tag == STRUCT:
            return {name: self.value() for name in self.value()}
        if tag == HANDLE:
            return self._handle(self._count())
        raise ValueError(f"the message from MATLAB holds the unknown tag {tag}")

    def _take(self, count: int) -> Array:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken

    def _count(self) -> int:
        return int(self._take(1)[0])

    def _text(self, length: int) -> str:
        return self._take(length).astype(np.uint8).tobytes().decode(errors="replace")


def is_empty(value: Any) -> bool:
    """As MATLAB's ``isempty``, for a decoded value. None stands for one that was not given."""
    return value.size == 0 if isinstance(value, np.ndarray) else value is None or value in ("", [])
