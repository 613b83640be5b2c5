"""The one exception that bad input raises, and notes on how input was taken."""

import difflib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave is wrong. The message names the file, the line and the cause."""

    line = 0


def located(source: object, line: int | None, cause: str) -> InputError:
    error = InputError(f"{source}, line {line}: {cause}" if line else f"{source}: {cause}")
    error.line = line or 0
    return error


@contextmanager
def locating(source: object, line: int | Callable[[], int | None] | None = None) -> Iterator[None]:
    """Add the source and the line to an InputError. `line` may be a function, to find it late."""
    try:
        yield
    except InputError as error:
        raise located(source, line() if callable(line) else line, str(error)) from None


def mention(source: object, note: str) -> None:
    """Tell the user what was made of their input, where they might have meant something else."""
    logging.getLogger("metaopt").warning("%s: %s.", source, note)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def too_new(found: object, known: int) -> str:
    """Say that a file's format is later than the one that this release reads."""
    return f"format {found} needs a newer metaopt; this one reads {known}"


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and what was probably meant."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(names) or 'none'}"
    return f"unknown {kind} {name[:60]!r} ({hint})"
