"""Reading users' files as text, and writing new ones."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

import ftfy
from xopen import xopen

from metaopt.errors import located, mention

MAX_FILE_BYTES = 256 << 20
GivenPath = str | os.PathLike[str]


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    try:
        with xopen(path, "rb", threads=0) as file:
            data: bytes = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise OSError(0, f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    except Exception as error:  # each decompressor has errors of its own
        cause = getattr(error, "strerror", None) or f"damaged ({error}); get a new copy"
        raise located(path, None, cause) from None
    return data


def read_text(path: Path) -> str:
    """The file's text, with plain line ends."""
    try:
        text, encoding = ftfy.guess_bytes(read_bytes(path))
    except UnicodeError as error:
        raise located(path, None, f"damaged ({error}); get a new copy") from None
    if "\0" in text:
        raise located(path, None, "this is not text; save it as text or CSV, in UTF-8")
    if not encoding.startswith("utf"):
        mention(path, f"not UTF-8, so read as {encoding.removeprefix('sloppy-')}")
    return re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff"))


def check_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise located(path, None, "exists, and nothing is overwritten; give a new path")


def check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK) or not folder.is_dir():
        raise located(folder, None, "no such folder, or it cannot be written to")


def check_unused(path: Path) -> None:
    """So that a long search is not wasted on a file that `write_new` would refuse."""
    check_absent(path)
    check_writable(path.parent)


def write_new(path: Path, text: str) -> None:
    """It overwrites nothing, and leaves nothing if the disk is full."""
    try:
        file = path.open("x", encoding="utf-8")
        try:
            with file:
                file.write(text)
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise located(path, None, error.strerror or str(error)) from None


def printable(name: str) -> str:
    """A file's name as text, even if its bytes are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        raise located(source, int(found[1]) if found else text.count("\n") or 1, cause) from None


def line_of_key(text: str, key: str) -> int | None:
    """The first line of a TOML text that sets `key`."""
    found = re.search(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None
