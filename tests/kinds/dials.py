"""A kind and a family from outside the package: rows of dials, and combination locks.

A move turns one dial to its next digit.
"""

from types import SimpleNamespace

import numpy as np

from metaopt.core.family import Family, by_role, endless, fingerprint, make_instance, size_option
from metaopt.core.kind import Kind
from metaopt.core.moves import settle
from metaopt.core.room import search_room
from metaopt.core.state import GIVEN, NO_FALLBACK, Member, Problem, Search
from metaopt.machine.addressing import position_of
from metaopt.machine.table import Frame, Group, Trait
from metaopt.native.blocks import Int8s, Setting
from metaopt.native.intrinsics import call_for_int
from metaopt.native.jit import inlined
from metaopt.native.random import below

DIGITS = 3


class Lock(Problem):
    combination: Int8s


class Dials(Member):
    digits: Int8s


class DialSearch(Search):
    problem: Lock
    member: Dials
    worth: Setting  # the family's kernel: what one dial adds to the total
    given: Int8s
    best: Int8s


@inlined
def turn(search: DialSearch, position: int, by: int) -> None:
    member = search.member
    member.total -= call_for_int(search.worth, search, position)
    member.digits[position] = (member.digits[position] + by) % DIGITS
    member.total += call_for_int(search.worth, search, position)


def create(search: DialSearch, start: int) -> None:
    search.member.total = 0
    for position in range(search.size):
        at = search.run * search.size + position
        digit = search.given[at] if start == GIVEN else below(search, DIGITS)
        search.member.digits[position] = digit
        search.member.total += call_for_int(search.worth, search, position)


def apply_moves(search: DialSearch, count: int) -> None:
    for index in range(search.applied, count):
        turn(search, search.log[index], 1)
    search.applied = count


def score(search: DialSearch) -> None:
    settle(search)
    search.total, search.excess = search.member.total, 0.0


def undo(search: DialSearch) -> None:
    for index in range(search.applied):
        turn(search, search.log[index], DIGITS - 1)


def record(search: DialSearch) -> None:
    for position in range(search.size):
        search.best[search.run * search.size + position] = search.member.digits[position]


@Group("dials")("Worth", "opw", Trait.SEES_MOVES | Trait.SCORES, needs="worth")
def read_worth(search: DialSearch, frame: Frame, cell: float) -> float:
    """a = what dial b adds to the total."""
    position = position_of(search, cell)
    return call_for_int(search.worth, search, position) if position >= 0 else 0.0


class DialKind(Kind):
    name = "dials"
    groups = ("common", "positions", "flips", "runs", "dials")
    kernels = by_role(create, apply_moves, score, undo, record)
    usual_operator = "one-point"
    family_roles = ("worth",)

    def new_search(self, problem, upkeep, runs, given, **fields):
        room = search_room(problem, upkeep)
        return DialSearch(**room | fields, given=np.array(given), best=runs * problem.size)

    def new_member(self, family, problem, upkeep):
        return Dials(digits=problem.size)

    def solutions(self, search):
        return ["".join(map(str, row)) for row in search.best.reshape(-1, search.size)]

    def parse(self, solution):
        return list(map(int, solution))


def worth(search: DialSearch, position: int) -> int:
    return search.member.digits[position] == search.problem.combination[position]


def draw_lock(rng, size):
    combination = rng.integers(DIGITS, size=size)
    lock = Lock(size=size, scale=1.0, fallback=NO_FALLBACK, combination=combination)
    model = SimpleNamespace(size=size, scale=1.0, combination=combination)
    return make_instance(lock, model, fingerprint(combination))


LOCKS = Family(
    "locks",
    kind=DialKind(),
    kernels=by_role(worth),
    generate=endless(draw_lock),
    options=(size_option(60),),
    budget_per_bit=3,
    measure="dials that are right",
)
