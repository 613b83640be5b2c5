"""One progress bar on standard error, which goes through a command's stages."""

from typing import Any, Self

from tqdm import tqdm

_BAR = "{desc}: {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
_NO_BAR = "{desc} [{elapsed}{postfix}]"


class Progress:
    def __init__(self, shown: bool, delay: float = 0) -> None:
        self._shown, self._delay = shown, delay
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def stage(self, name: str, total: int | None = None) -> None:
        self.__exit__()
        if self._shown:
            self._bar = tqdm(
                desc=name, total=total, bar_format=_BAR if total else _NO_BAR, delay=self._delay
            )

    def reach(self, count: int, note: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(count - self._bar.n)
