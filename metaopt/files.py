"""Reading users' files as text."""

import lzma
import re
import tomllib
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer
from xopen import xopen

from metaopt.errors import located

MAX_FILE_BYTES = 256 << 20
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path) -> str:
    """The file's text, decompressed, with plain line ends and minus signs."""
    try:
        with xopen(path, "rb", threads=0) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error) as error:
        raise located(path, None, getattr(error, "strerror", None) or str(error)) from None
    if len(data) > MAX_FILE_BYTES:
        raise located(path, None, f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    # Columns of numbers look like noise to the decoder, so it may not reject text as too messy.
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100).best()
    if decoded is None:
        raise located(path, None, "not a text file")
    text = str(decoded).lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u2212", "-")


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
