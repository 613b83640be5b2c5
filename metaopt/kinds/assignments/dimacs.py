"""Reading graphs in DIMACS's layouts, as text and as bits."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.core.family import MAX_ENTRIES
from metaopt.errors import located
from metaopt.files import read_bytes
from metaopt.problems.documents import Document
from metaopt.problems.tokens import Tokens, Words

_HEADER = re.compile(r"^[ \t]*p[ \t]+(?!w?cnf)[a-z]+(.*)", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*c.*", re.IGNORECASE | re.MULTILINE)


def resembles(document: Document) -> bool:
    return bool(re.search(r'(?im)^[ \t"]*p[ \t,;"]+(edges?|col|graph)\b', document.text[:100_000]))


def read_graph(document: Document) -> tuple[int, Any]:
    """The number of vertices, and a row for each edge as it is listed, counted from 0."""
    if ".b" in document.suffixes:
        return _read_bits(document.path)
    text = _COMMENT.sub("", document.plain)
    size, count, line, end = _header(document.path, text)
    tokens = Tokens(document.path, words := Words(text, line, end))
    firsts, widths = words.row_starts[:-1], np.diff(words.row_starts)
    for at in np.flatnonzero(~words.are("eE")[firsts] | (widths != 3))[:1]:
        is_weight = words[firsts[at]].lower() == "n" or widths[at] == 4
        cause = "weights change the problem, and are not supported; " * bool(is_weight)
        raise tokens.error(firsts[at], f"{cause}each line must be an edge, such as `e 1 2`")
    edges = (
        np.column_stack([tokens.wholes(firsts + end, "a vertex", 1, size) for end in (1, 2)]) - 1
    )
    # Some headers count each edge once for each direction, whether or not it is listed twice.
    if count not in (len(edges), 2 * len(edges), len(edges) / 2):
        cause = f"the header announces {count:,} edges, but the file lists {len(edges):,}"
        raise located(document.path, line, cause)
    return size, edges


def _header(path: Path, text: str) -> tuple[int, int, int, int]:
    """The numbers of vertices and edges, the header's line, and where the header ends."""
    if not (found := _HEADER.search(text)):
        raise located(path, 1, "a graph needs a line such as `p edge VERTICES EDGES`")
    if early := re.search(r"(?im)^[ \t]*e[ \t]+\d", text[: found.start()]):
        raise located(
            path, text.count("\n", 0, early.start()) + 1, "an edge comes before the `p` line"
        )
    line = text.count("\n", 0, found.start()) + 1
    tokens = Tokens(path, Words(text, line, *found.span(1)))
    size = tokens.count("the number of vertices", 2)
    return size, tokens.count("the number of edges", 0, MAX_ENTRIES), line, found.end()


def _read_bits(path: Path) -> tuple[int, Any]:
    """After a preamble comes the lower triangle with its diagonal, each row in whole bytes."""
    data = read_bytes(path)
    if not (found := re.match(rb"\s*(\d{1,9})[ \r]*\n", data)):
        raise located(path, 1, "a binary graph must start with the length of its preamble")
    start = found.end() + int(found[1])
    size, _, line, _ = _header(path, _COMMENT.sub("", data[:start].decode("latin-1")))
    row_starts = np.r_[0, np.cumsum(np.arange(size) // 8 + 1)]
    if len(data) - start != row_starts[-1]:
        cause = (
            f"{size:,} vertices take {row_starts[-1]:,} bytes, but there are {len(data) - start:,}"
        )
        raise located(path, line, cause)
    codes = np.frombuffer(data, np.uint8, offset=start)
    if np.bitwise_count(codes).sum(dtype=np.int64) > MAX_ENTRIES:
        raise located(path, line, f"a graph may have at most {MAX_ENTRIES:,} edges")
    filled = np.flatnonzero(codes)
    index, bit = np.nonzero(np.unpackbits(codes[filled, None], axis=1))
    rows = np.searchsorted(row_starts, filled[index], "right") - 1
    edges = np.column_stack([rows, 8 * (filled[index] - row_starts[rows]) + bit])
    return size, edges[edges[:, 1] <= rows]
