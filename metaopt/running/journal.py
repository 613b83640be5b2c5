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

FORMAT = 1


class Journal:
    """An answer is used only for the same question, asked at the same point."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, isolation_level=None)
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
        self._asked, self._began = 0, monotonic()

    def answer(self, question: str, work: Callable[[], bytes]) -> bytes:
        self._asked += 1
        digest = hashlib.blake2b(f"{FORMAT} {question}".encode(), digest_size=16).digest()
        query = "SELECT seconds, answer FROM answers WHERE number = ? AND question = ?"
        if found := self._database.execute(query, (self._asked, digest)).fetchone():
            self._began = monotonic() - found[0]
            return zlib.decompress(found[1])
        answer = work()
        row = self._asked, digest, monotonic() - self._began, zlib.compress(answer, 1)
        self._database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)
        return answer

    def has_run_for(self, seconds: float) -> bool:
        """Counting the time before interruptions, but not the time to resume."""
        return self.answer("time", lambda: bytes([monotonic() - self._began >= seconds])) != b"\0"

    def close(self) -> None:
        self._database.close()
