"""The one exception that bad input raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave is wrong. The message names the file, the line and the cause."""

    line = 0


def located(source: object, line: int | None, cause: str) -> InputError:
    error = InputError(f"{source}, line {line}: {cause}" if line else f"{source}: {cause}")
    error.line = line or 0
    return error


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and what was probably meant."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(names) or 'none'}"
    return f"unknown {kind} {name[:60]!r} ({hint})"
