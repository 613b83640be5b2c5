"""What a command asked for, as far as that decides its result, and how two requests differ."""

from collections.abc import Mapping
from typing import Any

Request = Mapping[str, Any]  # of JSON's types
PROBE = "probe"  # the outcome of one fixed run, which changes when the objective is edited
CODE = "code"  # digests of a user's class
_MOST_NAMES = 5


def differences(old: Request, new: Request) -> list[str]:
    """Phrases for a message. Empty if a run of one request can stand for the other."""
    keys = [key for key in {**new, **old} if key != CODE and old.get(key) != new.get(key)]
    for cause in ("verb", "class"):  # then nearly everything else differs too
        keys = [cause] if cause in keys else keys
    if (edited := _edited(old.get(CODE), new.get(CODE))) and not {"verb", "class"} & {*keys}:
        cause = f"your class is not what it was: see {', '.join(edited[:_MOST_NAMES])}"
        return [f'{cause}; if that cannot matter, delete "{CODE}" from run.json']
    if keys == [PROBE]:
        return ["the objective or the solver gives other results than it did"]
    return [_phrase(key, old.get(key), new.get(key)) for key in keys if key != PROBE]


def comparable(old: Request, new: Request) -> Request:
    """An earlier revision's request, without the differences that the revision alone explains.

    The probe of a user's objective must still agree, since it may be the only record of it.
    """
    added = {key: one for key, one in new.items() if key.startswith("setting ")}
    return {**added, **old, **({} if CODE in new and not new.get("time") else {PROBE: new[PROBE]})}


def _edited(old: Any, new: Any) -> list[str]:
    """The parts of a user's class that differ. None stands for one that changes as it runs."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return []
    pairs = {name: {old[name], new[name]} for name in new if name in old}
    return [name for name, digests in pairs.items() if len(digests) > 1 and None not in digests]


def only_adds_trials(old: Request, new: Request) -> bool:
    grows = isinstance(old.get("trials"), int) and 0 < old["trials"] < (new.get("trials") or 0)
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
