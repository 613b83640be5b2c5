"""Weighted partial MAX-SAT. The objective is the falsified weight."""

import math
import re
from decimal import Decimal
from itertools import islice

import numpy as np

from metaopt.core.family import (
    MAX_ENTRIES,
    MAX_SIZE,
    Instance,
    check_entries,
    distinct_draws,
    endless,
    size_option,
)
from metaopt.errors import located
from metaopt.kinds.bits import clauses
from metaopt.kinds.bits.clause_model import Clauses
from metaopt.kinds.bits.kind import bit_family
from metaopt.native.blocks import Int32s, Int64s
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document, Line
from metaopt.problems.tokens import MAX_TOTAL, NUMBER, Tokens, Words

HARD = -1
_FORBIDDEN_SHARE = 0.25
_CLAUSES_SAMPLED = 100
_LITERALS_AT_ONCE = 1 << 20
_COMMENT, _END_MARK = re.compile(r"(?im)^[ \t]*c.*"), re.compile(r"(?m)^[ \t]*%")


def _build(model: Clauses, divisor: int = 1) -> Instance:
    return clauses.build(model, clauses.new_problem(model), divisor)


def draw_model_rb(rng: np.random.Generator, groups: int, values: int) -> Instance:
    """Xu and Li's, at the threshold and with a hidden solution, as in the `frb` files.

    Each variable should be 1, but no two of a group may be, nor some pairs from two groups.
    """
    rate = math.log(values) / math.log(groups) / -math.log1p(-_FORBIDDEN_SHARE)
    links, forbidden = round(rate * groups * math.log(groups)), round(_FORBIDDEN_SHARE * values**2)
    check_entries(2 * (links * forbidden + groups * values**2))
    size, ends, hidden = (
        groups * values,
        distinct_draws(rng, links, 2, groups),
        rng.integers(values, size=groups),
    )
    codes = distinct_draws(rng, links, forbidden, values**2 - 1)
    codes += codes >= (hidden[ends] @ [values, 1])[:, None]
    between = np.stack(np.divmod(codes, values), axis=2) + values * ends[:, None]
    within = np.transpose(np.triu_indices(values, 1)) + values * np.arange(groups)[:, None, None]
    pairs = np.unique(np.sort(np.r_[between.reshape(-1, 2), within.reshape(-1, 2)]), axis=0)
    units = np.c_[1 : size + 1, np.zeros(size, int)]
    literals = np.r_[units.ravel(), np.pad(-1 - pairs, ((0, 0), (0, 1))).ravel()]
    model = Clauses(size, literals, np.repeat([1, size + 1], [size, len(pairs)]))
    instance = clauses.build(model, clauses.new_problem(model, bound=groups - size), 1)
    instance.optimum = size - groups  # runs end there, so training sees how soon
    return instance


def draw(
    rng: np.random.Generator, size: int, ratio: float, width: int, weights: int, groups: int
) -> Instance:
    """Uniform random k-SAT, unless there are groups."""
    if groups > 1:
        return draw_model_rb(rng, groups, max(round(size / groups), 2))
    count, width = max(round(ratio * size), 1), min(width, size)
    check_entries(count * width)
    literals = np.zeros((count, width + 1), np.int32)
    literals[:, :-1] = distinct_draws(rng, count, width, size) + 1
    literals *= rng.choice([-1, 1], literals.shape)
    return _build(Clauses(size, literals.ravel(), rng.integers(1, weights + 1, count)))


def _first_statement(document: Document) -> Line | None:
    """The header, or else the first clause."""
    for line in document.lines():
        if line.words[0].lower() in ("p", "h") or NUMBER.fullmatch(line.words[0]):
            return line
    return None


def resembles(document: Document) -> bool:
    """Without a header, any numbers with some zeros would pass, so each line must be one clause."""
    if not (first := _first_statement(document)):
        return False
    lines = (line.words for line in document.lines() if line.number >= first.number)
    rows = islice((words for words in lines if words[0][0] not in "cC"), _CLAUSES_SAMPLED)
    is_clause = (words[1:].count("0") == 1 and words[-1] == "0" for words in rows)
    return first.words[0].lower() == "p" or all(is_clause)


def _body(document: Document, first: Line) -> Tokens:
    """The clauses, without the header, the comments and what follows the end mark."""
    text, start = document.plain, first.start
    if first.words[0].lower().startswith("p"):
        start = text.find("\n", start) % (len(text) + 1)
    if _COMMENT.search(text, start):
        text, start = _COMMENT.sub("", text[start:]), 0
    end = _END_MARK.search(text, start) if "%" in text else None
    return Tokens(document.path, Words(text, first.number, start, end.start() if end else None))


def read(document: Document) -> list[Instance]:
    size, literals, weight, divisor = _read_clauses(document)
    return [_build(Clauses(size, literals, weight), divisor)]


def _read_clauses(document: Document) -> tuple[int, Int32s, Int64s, int]:
    if not (first := _first_statement(document)):
        raise located(document.path, 1, "the file holds no clauses")
    size, count, top, weighted = 0, None, None, True
    number, _, words = first
    if words[0].lower() == "p":
        if len(words) < 2 or words[1].lower() not in ("cnf", "wcnf"):
            raise located(document.path, number, "a header starts with `p cnf` or `p wcnf`")
        header = Tokens(document.path, Words(" ".join(words[2:]), number))
        size, weighted = header.count("the number of variables"), words[1].lower() == "wcnf"
        count = header.count("the number of clauses", 0, MAX_ENTRIES)
        if weighted and header.left:
            top = header.exact(header.take(1, "top")[0], "the weight of a hard clause")
        header.end()
    elif ".cnf" in document.suffixes:
        raise located(document.path, number, "a CNF file needs a `p cnf` line before this one")
    tokens = _body(document, first)
    starts = _clause_starts(tokens, weighted)
    if count is not None and len(starts) != count:
        cause = f"the header announces {count:,} clauses, but the file holds {len(starts):,}"
        raise tokens.error(starts[count] if count < len(starts) else tokens.words.count, cause)
    places = np.delete(np.arange(tokens.words.count, dtype=np.int32), starts if weighted else [])
    most = size or MAX_SIZE
    parts = np.array_split(places, 1 + len(places) // _LITERALS_AT_ONCE)
    literals = np.concatenate(
        [tokens.wholes(at, "a literal", -most, most).astype(np.int32) for at in parts]
    )
    weight, divisor = _weights(tokens, starts, top) if weighted else (np.ones(len(starts), int), 1)
    for odd in places[(literals == 0) & ~tokens.words.are("0")[places]][:1]:
        raise tokens.error(odd, f"a clause ends with a plain 0, not {tokens.words[odd][:40]}")
    is_empty = tokens.words.are("0")[starts + weighted]
    for clause in np.flatnonzero(is_empty & (weight == HARD)):
        raise tokens.error(starts[clause], "this hard clause is empty, so nothing is feasible")
    return size or int(np.abs(literals).max(initial=1)), literals, weight, divisor


def _clause_starts(tokens: Tokens, weighted: bool) -> Int64s:
    ends = np.flatnonzero(tokens.words.are("0"))
    if weighted:  # a 0 that follows a clause's end is a weight
        follows = np.diff(ends, prepend=-1) == 1
        first_of_run = np.maximum.accumulate(np.where(follows, -1, ends))
        ends = ends[(ends - first_of_run) % 2 == 0]
    starts = np.r_[0, ends + 1]
    if starts[-1] < tokens.words.count:
        raise tokens.error(starts[-1], "this clause is not closed by 0")
    return np.asarray(starts[:-1])


def _weights(tokens: Tokens, starts: Int64s, top: Decimal | None) -> tuple[Int64s, int]:
    soft = ~tokens.words.are("hH")[starts]
    if top:
        is_whole = tokens.words.places[starts] == 0
        soft &= ~is_whole | (tokens.words.digits[starts] < min(math.ceil(top), MAX_TOTAL))
        odd = soft & ~is_whole
        soft[odd] = [tokens.exact(at, "a weight") < top for at in starts[odd].tolist()]
    weight = np.full(len(starts), HARD)
    weight[soft], divisor = tokens.amounts(starts[soft], "a weight")
    return weight, divisor


def _favourites(instance: Instance, work: float) -> list[str]:
    """Walks suit formulas that can be nearly satisfied, and annealing those that cannot."""
    problem, costs = instance.problem, instance.model.weight
    if problem.has_hard or (len(costs) and costs.max() > 100 * costs.min()):
        return ["clause-weights"]
    if problem.is_uniform and problem.width == 3 and problem.clause_count < 4.5 * instance.size:
        return ["trained-maxsat", "probsat"]
    return ["sweep-annealing", "clause-weights", "probsat"]


def _solution_file(instance: Instance, solution: str, cost: float) -> str:
    """As solvers print it: signed numbers for plain SAT, and digits in the MaxSAT Evaluation."""
    if instance.problem.has_hard or (instance.model.weight != 1).any():
        return f"o {cost}\ns {'SATISFIABLE' if cost else 'OPTIMUM FOUND'}\nv {solution}\n"
    signs = np.where(np.frombuffer(solution.encode(), np.int8) == ord("1"), 1, -1)
    literals = " ".join(map(str, (signs * np.arange(1, instance.size + 1)).tolist()))
    return f"o {cost}\ns {'UNKNOWN' if cost else 'SATISFIABLE'}\nv {literals} 0\n"


FAMILIES = [
    bit_family(
        "maxsat",
        clauses.KERNELS | {"harden": clauses.harden},
        new_member=clauses.new_member,
        new_problem=clauses.new_problem,
        favourites=_favourites,
        solution_file=_solution_file,
        generate=endless(draw),
        options=(
            size_option(200),
            Parameter("ratio", 4.26, "clauses for each variable", limits=(0, 1000)),
            Parameter("width", 3, "literals in a clause", limits=(1, 50)),
            Parameter("weights", 1, "the largest weight", limits=(1, 10**9)),
            Parameter(
                "groups", 0, "above 1, Model RB with so many groups", limits=(0, 10**4), quiet=True
            ),
        ),
        read=read,
        resembles=resembles,
        measure="falsified weight",
        suffixes=(".cnf", ".wcnf"),
        features=("polarity", "degree", "core"),
        model=Clauses,
        budget_per_bit=50,
    )
]
