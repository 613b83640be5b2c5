"""Digests of users' Python objects that are the same in every process, as pickles are not."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
# They differ from process to process, and are no part of whatever refers to them.
_SURROUNDINGS = (os.environ, np.random.random.__self__)  # type: ignore[attr-defined]


class Content(NamedTuple):
    digest: int
    # It is numbers, text, arrays and containers. Other objects may hide state, or keep caches.
    is_plain: bool


def content_of(value: object) -> Content:
    digester = Digester()
    return Content(digester.number(value), digester.is_plain)


class Digester:
    """A class or function counts by its name, so editing a method changes no instance."""

    def __init__(self) -> None:
        self.is_plain = True
        self._known: dict[int, tuple[bytes, object]] = {}  # held, so that no id is used again

    def number(self, value: object) -> int:
        try:
            return int.from_bytes(self._digest([value])[:8], signed=True)
        except RecursionError:  # such as a large graph of objects
            self.is_plain = False
            return 0

    def _digest(self, value: Any) -> bytes:
        if type(value) in _ATOMS:
            return repr(value).encode() + b"\0"
        if id(value) not in self._known:
            self._known[id(value)] = b"itself", value
            digest = hashlib.blake2b(type(value).__name__.encode(), digest_size=16)
            for part in self._parts(value):
                digest.update(part)
            self._known[id(value)] = digest.digest(), value
        return self._known[id(value)][0]

    def _parts(self, value: Any) -> Iterator[bytes]:
        if type(value) in (np.ndarray, np.memmap) or isinstance(value, np.generic):
            yield f"{value.dtype.str} {value.shape}".encode()
            yield self._digest(value.tolist()) if value.dtype.hasobject else value.tobytes()
        elif isinstance(value, list | tuple) and not getattr(value, "__dict__", None):
            yield from map(self._digest, value)
            yield self._digest(self.described(type(value))) if hasattr(value, "_fields") else b""
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._digest, value))
        elif type(value) is dict:
            yield from sorted(self._digest(key) + self._digest(one) for key, one in value.items())
        else:
            self.is_plain = False
            yield self._digest(self.described(value))

    def described(self, value: Any) -> Any:
        """As simpler objects: by its name, or by what pickling would keep."""
        if any(value is each for each in _SURROUNDINGS):
            return None
        if isinstance(name := getattr(value, "__qualname__", None), str):
            return name
        if type(value).__module__.startswith("numba.typed") or type(value) is MappingProxyType:
            return dict(value) if isinstance(value, Mapping) else list(value)
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # such as a lock or an open file
            return type(value)
        if isinstance(reduced, str):
            return reduced
        _, arguments, state, members, entries = (*reduced, None, None, None)[:5]
        return type(value), arguments, state, list(members or ()), dict(entries or ())
