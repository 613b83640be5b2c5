"""The checkpoint: a record of every answer that a command has had to work for.

A command is a function of its seed, of the outcomes of its runs and of what the clock said. So it
resumes by starting again and reading those here, and no other state has to be saved.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from metaopt.errors import mention

FORMAT = 1
_QUERY = """
    SELECT CAST(seconds AS REAL), CAST(answer AS BLOB) FROM answers
    WHERE number = ? AND question = ?
"""


class Journal:
    """An answer is used only for the same question, asked at the same point."""

    def __init__(self, path: Path) -> None:
        self._path, self._database = path, sqlite3.connect(path, isolation_level=None)
        try:
            self._set_up()
        except UnicodeDecodeError as error:  # SQLite's own message quoted the damaged bytes
            raise sqlite3.DatabaseError("malformed schema") from error
        self._asked, self._began = 0, monotonic()

    def _set_up(self) -> None:
        # Exclusive, so that the write-ahead log needs no shared memory, which NFS lacks.
        self._database.executescript(f"""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA user_version = {FORMAT};
            CREATE TABLE IF NOT EXISTS answers (
                number INTEGER PRIMARY KEY, question BLOB, seconds REAL, answer BLOB
            );
        """)

    def answer(self, question: str, work: Callable[[], bytes]) -> bytes:
        self._asked += 1
        digest = hashlib.blake2b(f"{FORMAT} {question}".encode(), digest_size=16).digest()
        if found := self._database.execute(_QUERY, (self._asked, digest)).fetchone():
            try:
                answer = zlib.decompress(found[1])  # which checks a checksum
                self._began = monotonic() - found[0]
                return answer
            except (zlib.error, TypeError):
                mention(self._path, "one entry is damaged, so its runs are made again")
        answer = work()
        row = self._asked, digest, monotonic() - self._began, zlib.compress(answer, 1)
        self._database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)
        return answer

    def seconds(self) -> float:
        """Counting the time before interruptions, but not the time to resume."""
        return self.measured("time", lambda: monotonic() - self._began)

    def measured(self, question: str, measure: Callable[[], float]) -> float:
        return float(self.answer(question, lambda: repr(measure()).encode()))

    def close(self) -> None:
        self._database.close()
