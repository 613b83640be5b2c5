"""Which write of a register each read can see. Writes that share a read make one variable."""

from collections import defaultdict
from collections.abc import Sequence

from metaopt.machine.flow import Body, Node
from metaopt.machine.program import REGISTERS, register_of
from metaopt.machine.table import ADDRESSES, WRITES, Operand, Trait

# A write is the id of its node. Each register also starts a call at 0, by a write with its number.
Write = int
Seen = tuple[frozenset[Write], ...]  # for each register
START: Seen = tuple(frozenset([register]) for register in range(REGISTERS))
_NOWHERE: Seen = (frozenset(),) * REGISTERS


def _either(one: Seen, other: Seen) -> Seen:
    return tuple(map(frozenset.union, one, other))


class Dataflow:
    def __init__(self, body: Body) -> None:
        self.seen = defaultdict[tuple[int, int], frozenset[Write]](frozenset)  # by node and operand
        self._follow(body.nodes, START)
        self._leaders: dict[Write, Write] = {}
        self.reads = defaultdict[Write, int](int)
        for writes in self.seen.values():
            for write in writes:
                self.reads[write] += 1
                self._leaders[self.variable_of(write)] = self.variable_of(min(writes))
        # The writes that a read cannot tell from another write.
        self.shared = {
            write for writes in self.seen.values() if len(writes) > 1 for write in writes
        }

    def variable_of(self, write: Write) -> Write:
        while self._leaders.get(write, write) != write:
            write = self._leaders[write]
        return write

    def _follow(self, nodes: Sequence[Node], seen: Seen) -> Seen:
        """Gives what can be seen after them."""
        jumps = defaultdict[int, Seen](lambda: _NOWHERE)
        for node in nodes:
            seen = self._step(node, _either(seen, jumps.pop(node.index, _NOWHERE)))
            if node.body or node.line.has(Trait.SKIPS):
                jumps[node.target] = _either(jumps[node.target], seen)
            if node.body or node.line.has(Trait.STOPS):
                seen = _NOWHERE
        for jumped in jumps.values():
            seen = _either(seen, jumped)
        return seen

    def _step(self, node: Node, seen: Seen, *, is_repeat: bool = False) -> Seen:
        """A loop reads its count once, but writes to its address before each pass."""
        after = list(seen)
        for at, (kind, address) in enumerate(node.line.typed()):
            is_read = address < 0 if kind is Operand.OUT else kind in ADDRESSES and not is_repeat
            if is_read:
                self.seen[id(node), at] |= seen[register_of(address)]
            if kind in WRITES and address >= 0:
                after[register_of(address)] = frozenset([id(node)])
        if not node.body:
            return tuple(after)
        # A loop may make no pass, and each pass may see the one before.
        left = _either(seen, self._follow(node.body.nodes, tuple(after)))
        return left if left == seen else self._step(node, left, is_repeat=True)
