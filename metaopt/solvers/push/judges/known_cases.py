"""What key sequences have given before, so that a search does not run them again.

A sequence's result depends only on the modules that its keys can reach. A child shares most of its
modules with its parent, and so most of its results.
"""

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed
from metaopt.solvers.push.execution import Execution
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.instructions.tags import match
from metaopt.solvers.push.state import member
from metaopt.solvers.push.words import LIST, length_of, number_of, opcode_of

# An entry of `Execution.known`, of which each case has so many.
SIGNATURE, DISPLAY_ERROR, FLAG_ERROR, STEPS, ENTRY_WORDS = range(5)
ENTRIES = 64
CASE_WORDS = ENTRIES * ENTRY_WORDS
_TAGGED = INSTRUCTIONS["tagged"].opcode


@inlined
def _is_new(e: Execution, last: int) -> bool:
    at = 0
    while e.reached[at] != e.reached[last]:
        at += 1
    return at == last


@outlined
def signature_of(e: Execution, tag: int) -> int:
    """A hash of all the code that a tag can lead to."""
    m, signature, count, done = e.machine, 0, 1, 0
    e.reached[0] = match(m, tag)
    while done < count:
        module, waiting, done = e.reached[done], 1, done + 1
        if module < 0:
            continue
        m.pending[0], signature = m.tagged[module], keyed(signature, m.tags[module])
        while waiting:
            waiting -= 1
            word = m.pending[waiting]
            if opcode_of(word) == LIST:
                for index in range(length_of(word)):
                    m.pending[waiting + index] = member(m, word, index)
                waiting, word = waiting + length_of(word), ~length_of(word)
            elif opcode_of(word) == _TAGGED:
                e.reached[count] = match(m, number_of(word))
                count += _is_new(e, count)
            signature = keyed(signature, word)
    return signature


@inlined
def entry_for(case: int, signature: int) -> int:
    return (case * ENTRIES + (signature & ENTRIES - 1)) * ENTRY_WORDS
