"""A program as LLVM assembly: its control flow, with a call to a primitive for each line.

Literals are read from an array, so programs that differ only in their numbers share their code.
"""

import math
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from metaopt.core import prices
from metaopt.core.kind import Cells
from metaopt.machine.calls import begin_call, end_call, idle_passes, settle_moves
from metaopt.machine.flow import Body, Node, unfold
from metaopt.machine.program import REGISTERS, Line, Program, has_trait, register_of, uses_cells
from metaopt.machine.table import ADDRESSES, FRAME_WORDS, LITERALS, READS, WRITES, Operand, Trait
from metaopt.native.linking import symbol_of

ENTRY = "mutate"
KEPT_PROGRAMS = 512
_POSITIONS = 2**24 - 1  # as a mask, it tells the compiler that a count is exact as a real
_COUNTER_STEPS = {"Inc": 1, "Dec": -1, "Nop": 0}


class Assembly(NamedTuple):
    """It defines a kernel `(context, literals)` that makes one child."""

    text: str
    functions: tuple[Callable[..., float], ...]  # that it calls
    literals: tuple[float, ...]


@lru_cache(maxsize=KEPT_PROGRAMS)
def assemble(
    program: Program, features: tuple[str, ...], cells: Cells | None, *, sharing: bool = True
) -> Assembly:
    """Without `sharing`, features and the numbers 0, 1 and -1 are part of the code."""
    return _Assembler(program, features, cells, sharing).assemble()


def _sparse_start(loop: Node) -> tuple[list[Line], Node | None] | None:
    """The counters and the IfRand that a loop starts with, if most passes do nothing else.

    Such a loop is how the published machine writes a mutation rate. Drawing the gap to the next
    pass that acts gives the same children at a cost that does not depend on the string's length.
    """
    if loop.body is None or loop.line.definition.guard or loop.line.definition.each:
        return None
    counters: list[Line] = []
    for node in loop.body.nodes:
        line = node.line
        if line.definition.name == "IfRand" and node.target == loop.body.end:
            return (counters, node) if line.operands[0] < 30 else None
        if line.definition.name not in _COUNTER_STEPS or uses_cells((line,)):
            return None
        counters.append(line)
    return counters, None


def _mean_gap(percent: float) -> float:
    return -1 / math.log1p(-percent / 100) if percent > 1e-300 else math.inf


class _Assembler:
    def __init__(
        self, program: Program, features: tuple[str, ...], cells: Any, sharing: bool
    ) -> None:
        self._program, self._features, self._cells = program, features, cells
        self._sharing, self._may_be_unsettled = sharing, has_trait(program, Trait.MOVES)
        self._head: list[str] = []
        self._code: list[str] = []
        self._declarations: dict[Callable[..., float], str] = {}
        self._literals: list[float] = []
        self._numbers: Iterator[int] = count()

    def assemble(self) -> Assembly:
        self._head.append(f"%frame = alloca [{FRAME_WORDS} x i64]")
        self._store(f"[{FRAME_WORDS} x i64]", "zeroinitializer", "%frame")
        self._registers = [self._variable("double", "0.0") for _ in range(REGISTERS)]
        self._steps = self._variable("i64", "0")
        self._passes = self._variable("i64", self._whole(self._call(begin_call)))
        self._block(unfold(self._program).nodes, len(self._program), "done")
        self._start("done")
        if uses_cells(self._program):
            self._settle()
            self._call(self._cells.collect)
        self._call(end_call, self._real(self._load("i64", self._steps)))
        text = "\n".join(
            [
                *self._declarations.values(),
                f"define void @{ENTRY}(ptr %search, ptr noalias %literals) nounwind {{",
                *self._head,
                *self._code,
                "ret void\n}",
            ]
        )
        return Assembly(text, tuple(self._declarations), tuple(self._literals))

    # Values

    def _value(self, operation: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._code.append(f"{name} = {operation}")
        return name

    def _variable(self, kind: str, initial: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._head.append(f"{name} = alloca {kind}")
        self._store(kind, initial, name)
        return name

    def _load(self, kind: str, variable: str) -> str:
        return self._value(f"load {kind}, ptr {variable}")

    def _store(self, kind: str, value: str, variable: str) -> None:
        self._code.append(f"store {kind} {value}, ptr {variable}")

    def _whole(self, real: str) -> str:
        return self._value(f"fptosi double {real} to i64")

    def _real(self, whole: str) -> str:
        return self._value(f"sitofp i64 {whole} to double")

    def _subtract(self, variable: str, amount: object) -> str:
        left = self._value(f"sub nsw i64 {self._load('i64', variable)}, {amount}")
        self._store("i64", left, variable)
        return left

    def _call(self, function: Callable[..., float], *arguments: str) -> str:
        name, kinds = f'@"{symbol_of(function)}"', ", double" * len(arguments)
        self._declarations[function] = f"declare double {name}(ptr, ptr{kinds})"
        passed = "".join(f", double {argument}" for argument in arguments)
        return self._value(f"call double {name}(ptr %search, ptr %frame{passed})")

    def _literal(self, value: Any) -> str:
        number = float(self._features.index(value) if isinstance(value, str) else value)
        if not self._sharing and (isinstance(value, str) or number in (-1, 0, 1)):
            return f"0x{struct.pack('>d', number).hex()}"
        slot = len(self._literals)
        self._literals.append(number)
        self._head.append(f"%at{slot} = getelementptr double, ptr %literals, i64 {slot}")
        self._head.append(f"%literal{slot} = load double, ptr %at{slot}, !invariant.load !{{}}")
        return f"%literal{slot}"

    def _read(self, address: int) -> str:
        register = self._load("double", self._registers[register_of(address)])
        return register if address >= 0 else self._call(self._cells.read, register)

    def _write(self, address: int, value: str) -> None:
        if address >= 0:
            self._store("double", value, self._registers[register_of(address)])
        else:
            self._call(self._cells.write, self._read(-address), value)

    def _charge(self, steps: int) -> None:
        self._subtract(self._steps, -steps)

    def _settle(self) -> None:
        if self._may_be_unsettled:
            self._call(settle_moves)

    # Control flow

    def _label(self) -> str:
        return f"b{next(self._numbers)}"

    def _start(self, label: str) -> None:
        self._code.append(f"{label}:")

    def _jump(self, label: str) -> None:
        self._code.append(f"br label %{label}")

    def _leave_if(self, test: str, label: str) -> None:
        otherwise = self._label()
        self._code.append(f"br i1 {self._value(test)}, label %{label}, label %{otherwise}")
        self._start(otherwise)

    def _block(self, nodes: tuple[Node, ...], end: int, after: str) -> None:
        labels = {node.index: self._label() for node in nodes} | {end: after}
        self._jump(labels[nodes[0].index] if nodes else after)
        for node in nodes:
            self._start(labels[node.index])
            if node.line.has(Trait.STOPS):
                self._jump("done")
                continue
            result = self._execute(node.line)
            if node.body is not None:
                self._loop(node, node.body, self._whole(result), labels[node.target])
                continue
            if node.line.has(Trait.SKIPS):
                self._leave_if(f"fcmp ogt double {result}, 0.0", labels[node.target])
            self._jump(labels[node.index + 1])

    def _execute(self, line: Line) -> str:
        cells = sum(address < 0 for address in line.of_kind(ADDRESSES))
        self._charge(line.definition.steps + prices.CELL * cells)
        if cells or line.has(Trait.SEES_MOVES):
            self._settle()
        arguments = []
        for kind, operand in line.typed():
            if kind in READS:
                arguments.append(self._read(operand))
            elif kind in LITERALS or kind is Operand.FEATURE:
                arguments.append(self._literal(abs(operand) if kind is Operand.COUNT else operand))
        weight = arguments.pop() if Operand.WEIGHT in line.definition.operands else None
        result = self._call(line.definition.function, *arguments)
        result = self._value(f"fmul double {weight}, {result}") if weight else result
        for address in () if line.definition.each else line.of_kind(WRITES):
            self._write(address, result)
        return result

    def _loop(self, loop: Node, body: Body, passes: str, after: str) -> None:
        if not body.nodes:
            self._jump(after)
            return
        may_be_unsettled, guard = self._may_be_unsettled, loop.line.definition.guard
        if not body.has(Trait.MOVES):
            # One check before the loop lets the compiler keep the solution's fields in registers.
            if body.has(Trait.SEES_MOVES):
                self._settle()
            if (body.has(Trait.SEES_MOVES) or loop.line.has(Trait.SEES_MOVES)) and not uses_cells(
                self._program
            ):
                self._may_be_unsettled = False
        self._leave_if(f"icmp eq i64 {passes}, 0", after)
        if guard or body.has(Trait.LOOPS) or _sparse_start(loop):
            self._passes_one_by_one(loop, body, passes, after)
        else:
            self._passes_at_once(loop, body, passes, after)
        self._may_be_unsettled = may_be_unsettled

    def _begin_pass(self, line: Line, number: str) -> None:
        if line.definition.each:
            self._charge(line.definition.steps)
            self._settle()
            self._write(
                line.operands[0],
                self._call(
                    line.definition.each, self._real(self._value(f"and i64 {number}, {_POSITIONS}"))
                ),
            )

    def _passes_at_once(self, loop: Node, body: Body, passes: str, after: str) -> None:
        """The call's allowance is drawn on beforehand, which leaves the loop one counter."""
        spare = self._subtract(self._passes, self._value(f"sub i64 {passes}, 1"))
        is_short = self._value(f"icmp slt i64 {spare}, 0")
        lacking = self._value(f"select i1 {is_short}, i64 {spare}, i64 0")
        allowed, made = self._value(f"add i64 {passes}, {lacking}"), self._variable("i64", "0")
        top, bottom = self._label(), self._label()
        self._jump(top)
        self._start(top)
        self._begin_pass(loop.line, self._load("i64", made))
        self._block(body.nodes, body.end, bottom)
        self._start(bottom)
        self._leave_if(f"icmp slt i64 {self._subtract(made, -1)}, {allowed}", top)
        self._code.append(f"br i1 {is_short}, label %done, label %{after}")

    def _passes_one_by_one(self, loop: Node, body: Body, passes: str, after: str) -> None:
        left, top, bottom = self._variable("i64", passes), self._label(), self._label()
        self._jump(top)
        self._start(top)
        self._begin_pass(loop.line, self._value(f"sub i64 {passes}, {self._load('i64', left)}"))
        if guard := loop.line.definition.guard:
            self._charge(loop.line.definition.steps)
            if loop.line.has(Trait.SEES_MOVES):
                self._settle()
            self._leave_if(f"fcmp oeq double {self._call(guard)}, 0.0", after)
        nodes = body.nodes
        if sparse := _sparse_start(loop):
            self._skip_idle_passes(*sparse, left, after)
            nodes = nodes[len(sparse[0]) + 1 :]
        self._block(nodes, body.end, bottom)
        self._start(bottom)
        self._leave_if(f"icmp eq i64 {self._subtract(left, 1)}, 0", after)
        self._leave_if(f"icmp slt i64 {self._subtract(self._passes, 1)}, 0", "done")
        self._jump(top)

    def _skip_idle_passes(
        self, counters: list[Line], chance: Node | None, left: str, after: str
    ) -> None:
        """Run on to the pass that gets past the IfRand, or leave the loop if none does."""
        remaining = idle = self._load("i64", left)
        if chance:
            self._charge(prices.IDLE_PASSES)
            mean_gap = self._literal(_mean_gap(chance.line.operands[0]))
            idle = self._whole(self._call(idle_passes, mean_gap))
        all_idle = self._value(f"icmp sge i64 {idle}, {remaining}")
        last = self._value(f"sub i64 {remaining}, 1")
        jumps = self._value(f"select i1 {all_idle}, i64 {last}, i64 {idle}")
        started = self._real(self._value(f"add i64 {jumps}, 1"))
        for line in counters:
            self._charge(line.definition.steps)
            for address in line.operands:
                step = float(_COUNTER_STEPS[line.definition.name])
                change = self._value(f"fmul double {started}, {step}")
                self._write(address, self._value(f"fadd double {self._read(address)}, {change}"))
        self._subtract(left, jumps)
        self._leave_if(f"icmp slt i64 {self._subtract(self._passes, jumps)}, 0", "done")
        self._leave_if(f"icmp ne i1 {all_idle}, 0", after)
