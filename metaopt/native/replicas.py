"""Many blocks of one layout in one piece of memory."""

from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Block

MAX_REPLICA_BYTES = 8 << 30
_CACHE_LINE = 64


def replicas(block: Block, number: int) -> tuple[Any, Any]:
    """The addresses of new copies with zeroed arrays, and their memory, which must be kept."""
    stride = -(-block.words.nbytes // _CACHE_LINE) * _CACHE_LINE
    if stride * number > MAX_REPLICA_BYTES:
        limit = MAX_REPLICA_BYTES >> 30
        raise InputError(f"this population would pass the limit of {limit} GiB; lower it")
    memory = np.zeros(stride * number + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    rows = memory[start : start + stride * number].reshape(number, stride)
    rows[:, : block.header.nbytes] = block.header.view(np.uint8)
    return rows.ctypes.data + stride * np.arange(number), memory
