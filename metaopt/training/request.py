"""What a command asked for, as far as that decides its result, and how two requests differ."""

from collections.abc import Mapping
from typing import Any

Request = Mapping[str, Any]  # of JSON's types
PROBE = "probe"  # the outcome of one fixed run, which changes when the objective is edited
_MOST_NAMES = 5


def differences(old: Request, new: Request) -> list[str]:
    """Phrases for a message. Empty if a run of one request can stand for the other."""
    keys = [key for key in {**new, **old} if old.get(key) != new.get(key)]
    for cause in ("verb", "class"):  # then nearly everything else differs too
        keys = [cause] if cause in keys else keys
    if keys == [PROBE]:
        return ["the objective or the solver gives other results than it did"]
    return [_phrase(key, old.get(key), new.get(key)) for key in keys if key != PROBE]


def only_adds_trials(old: Request, new: Request) -> bool:
    grows = 0 < (old.get("trials") or 0) < (new.get("trials") or 0)
    return grows and not differences({**old, "trials": new["trials"]}, new)


def _phrase(key: str, old: Any, new: Any) -> str:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        old, new = ("not set" if each is None else each for each in (old, new))
        return f"{key} was {old}, and is now {new}"
    names = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    changes = [
        f"{name} is {'new' if name not in old else 'changed' if name in new else 'gone'}"
        for name in names[:_MOST_NAMES]
    ]
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"of the {key}, {', '.join(changes)}{more}"
