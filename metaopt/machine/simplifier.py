"""Removing the lines that cannot affect a child. The distribution of children stays the same."""

from functools import lru_cache
from itertools import pairwise

from metaopt.machine.flow import Body, unfold
from metaopt.machine.program import NOP, REGISTERS, Line, Program, register_of, without
from metaopt.machine.table import ADDRESSES, READS, WRITES, Operand, Trait

# What a later line may depend on: a register's number, a name of hidden state, or this.
_GOING_ON = "going on"  # something that matters is still to run, so ending the call here matters
Live = frozenset[int | str]


@lru_cache(maxsize=4096)
def simplify(program: Program) -> Program:
    program = without(tuple(map(_canonical, program)), ())
    while True:
        needed: set[int] = set()
        _live_before(unfold(program), frozenset(), needed)
        simpler = _keep(program, needed - _never_read(program))
        simpler = _without_single_pass(simpler)
        if simpler == program:
            return _chance_first(program)
        program = simpler


def _never_read(program: Program) -> set[int]:
    readers = {None, *(line.definition.name for line in program)}
    return {at for at, line in enumerate(program) if line.definition.read_by not in readers}


def _without_single_pass(program: Program) -> Program:
    """Drop an `Rpt 1` whose block holds all of its own skips and loops."""
    for at, line in enumerate(program):
        if line.definition.name == "Rpt" and line.operands[0] == 1:
            body = program[at + 1 : at + 1 + (line.span or 0)]
            if all(row + (inner.span or 0) < len(body) for row, inner in enumerate(body)):
                return without(program, [at])
    return program


def _chance_first(program: Program) -> Program:
    """Where If and IfRand guard the same lines, ask IfRand first: the CPU predicts it better."""
    lines = list(program)
    entered = {at + 1 + line.span for at, line in enumerate(program) if line.span is not None}
    for at, (test, chance) in enumerate(pairwise(program)):
        names = test.definition.name, chance.definition.name
        if names != ("If", "IfRand") or at + 1 in entered:
            continue
        percent, span = chance.operands
        if test.span == span + 1 and percent < 50:
            lines[at : at + 2] = chance.with_operand(-1, span + 1), test.with_operand(-1, span)
    return tuple(lines)


def _canonical(line: Line) -> Line:
    for index, (kind, operand) in enumerate(line.typed()):
        if kind in ADDRESSES:
            address = operand % REGISTERS if operand >= 0 else -(-operand % REGISTERS or REGISTERS)
            line = line.with_operand(index, address)
        elif kind is Operand.COUNT:
            line = line.with_operand(index, abs(int(operand)))
    return line


def _keep(program: Program, needed: set[int]) -> Program:
    """Drop the other lines. A loop that is left empty still uses up passes, so it keeps a Nop."""
    loops = [index for index in needed if program[index].has(Trait.LOOPS)]
    ends = {index + 1 + (program[index].span or 0) for index in loops}
    lines, kept = list(program), set(needed)
    for first in (index + 1 for index in loops):
        first_end = min(end for end in ends if end > first)
        if needed.isdisjoint(range(first, first_end)):
            lines[first] = NOP
            kept.add(first)
    return without(tuple(lines), set(range(len(program))) - kept)


def _inputs(line: Line) -> Live:
    names: set[int | str] = set(line.definition.uses)
    for kind, address in line.typed():
        if kind in ADDRESSES and (address < 0 or kind in READS):
            names.add(register_of(address))
    return frozenset(names | {_GOING_ON})


def _never_acts(line: Line, index: int, target: int) -> bool:
    if line.span is None:
        return False
    never_skips = any(percent >= 100 for percent in line.of_kind([Operand.PERCENT]))
    return target == index + 1 or never_skips


def _live_before(body: Body, at_end: Live, needed: set[int]) -> Live:
    """What matters on entering a block. Adds the lines that matter to `needed`."""
    live = {body.end: at_end}
    for node in reversed(body.nodes):
        line, after = node.line, live.get(node.target, frozenset())
        if _never_acts(line, node.index, node.target):
            live[node.index] = live[node.index + 1]
            continue
        if node.body is not None and line.of_kind([Operand.COUNT]) == [0]:
            # It only skips its block, which matters if another skip lands there.
            matters = any(node.index < index < node.target for index in needed)
        elif node.body is not None:
            entry = after
            while (wider := entry | _live_before(node.body, entry, needed)) != entry:
                entry = wider
            after, matters = entry, _GOING_ON in entry
        elif line.has(Trait.SKIPS):
            after |= live[node.index + 1]
            matters = _GOING_ON in after
        elif line.has(Trait.STOPS):
            after, matters = frozenset(), _GOING_ON in at_end or node.index + 1 < body.end
        else:
            written = set(line.of_kind(WRITES))
            matters = (
                line.has(Trait.MOVES | Trait.REMEMBERS)
                or any(address < 0 for address in written)
                or not after.isdisjoint(written | line.definition.sets)
            )
            after -= written
        if matters:
            needed.add(node.index)
            after |= _inputs(line)
        live[node.index] = after
    return live[body.nodes[0].index] if body.nodes else at_end
