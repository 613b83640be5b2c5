"""What a Push instruction declares about itself.

Its function is given the values that it takes, deepest first, once they are known to be there.
Before them it may ask by name for `m`, `d`, its own `word`, its `stack` and that stack's `element`
type. It returns the value that it gives, or REFUSED before it has changed anything.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import ELEMENT_OF, INTEGER, LITERAL, STRING, TYPES

Function = TypeVar("Function", bound=Callable[..., Any])
# Types by letter: x is exec and k is code. T is the instruction's own type, and E its element's.
_LETTERS = "ifbcexks"


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    opcode: int
    function: Callable[..., int]
    stack: int
    takes: tuple[int, ...]
    gives: int | None
    stacks: frozenset[int]  # all that it touches
    kind: Kind
    blocks: int  # that it opens in a Plushy genome
    usual: bool  # among the genes that are inferred from a problem's types
    needs: tuple[str, ...]  # instructions that it puts on the exec stack


INSTRUCTIONS: dict[str, Instruction] = {}


def instruction(
    name: str,
    takes: str,
    gives: str = "",
    *,
    over: Iterable[int] = (INTEGER,),
    kind: Kind = Kind.OPERATOR,
    touches: str = "",
    blocks: int | None = None,
    usual: bool = True,
    needs: str = "",
    for_strings: str = "",
) -> Callable[[Function], Function]:
    """Enter a function once for each type in `over`, whose name replaces {} in its own."""

    def register(function: Function) -> Function:
        for stack in over:
            types = {letter: at for at, letter in enumerate(_LETTERS)}
            types |= {"T": stack, "E": ELEMENT_OF.get(stack, stack)}
            taken = tuple(types[letter] for letter in takes)
            code_taken = taken.count(types["x"])
            own = (for_strings if for_strings and stack == STRING else name).format(TYPES[stack])
            INSTRUCTIONS[own] = Instruction(
                name=own,
                opcode=LITERAL + len(INSTRUCTIONS),
                function=function,
                stack=stack,
                takes=taken,
                gives=types[gives] if gives else None,
                stacks=frozenset(types[letter] for letter in takes + gives + touches),
                kind=Kind.CONTROL if code_taken and kind != Kind.TAGGING else kind,
                blocks=code_taken if blocks is None else min(blocks, code_taken),
                usual=usual,
                needs=tuple(needs.format(TYPES[stack]).split()),
            )
        return function

    return register
