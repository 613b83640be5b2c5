"""A straight program's terms as trees, and as formulas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Union

Term = Union["Applied", float, str]  # a string is an input's instruction

# A quotient in a product keeps its brackets, because anything over 0 is 1.
_SUM, _QUOTIENT, _PRODUCT, _ATOM = range(4)
# By instruction: its formula, how tightly that binds, and how tightly each operand must.
FORMS = {
    "float_add": ("{} + {}", _SUM, (_SUM, _SUM)),
    "float_sub": ("{} - {}", _SUM, (_SUM, _QUOTIENT)),
    "float_mult": ("{} * {}", _PRODUCT, (_PRODUCT, _PRODUCT)),
    "float_safediv": ("{} / {}", _QUOTIENT, (_QUOTIENT, _ATOM)),
    "float_inc": ("{} + 1", _SUM, (_SUM,)),
    "float_dec": ("{} - 1", _SUM, (_SUM,)),
    "float_min": ("min({}, {})", _ATOM, (_SUM, _SUM)),
    "float_max": ("max({}, {})", _ATOM, (_SUM, _SUM)),
    "float_abssqrt": ("sqrt(abs({}))", _ATOM, (_SUM,)),
    **{f"float_{name}": (name + "({})", _ATOM, (_SUM,)) for name in ("sin", "cos", "tan", "abs")},
}
_DIGITS = 7


class Applied(NamedTuple):
    instruction: str
    operands: tuple[Term, ...]


def terms_of(program: str) -> list[Term]:
    """What it leaves on the stack, the top one last."""
    stack: list[Term] = []
    for token in program.replace("(", " ").replace(")", " ").split():
        if token not in FORMS:
            stack.append(token if token[0].isalpha() else float(token))
        elif len(stack) >= (count := len(FORMS[token][2])):
            stack[-count:] = [Applied(token, tuple(stack[-count:]))]
    return stack


def tokens_of(*terms: Term) -> Iterator[float | str]:
    for term in terms:
        if isinstance(term, Applied):
            yield from (*tokens_of(*term.operands), term.instruction)
        else:
            yield term


def program_of(*terms: Term) -> str:
    return f"({' '.join(map(str, tokens_of(*terms)))})"


def weighted_sum(terms: Sequence[Term], weights: Sequence[float], constant: float) -> Term:
    total: Term | None = None
    for term, weight in (*zip(terms, weights, strict=True), (1.0, constant)):
        size = weight if total is None else abs(weight)
        part = size if term == 1.0 else term if size == 1 else Applied("float_mult", (size, term))
        if total is None:
            total = part
        elif weight:
            total = Applied("float_add" if weight > 0 else "float_sub", (total, part))
    assert total is not None
    return total


def formula(term: Term, names: Mapping[str, str], within: int = _SUM) -> str:
    """`names` are those of the inputs."""
    if not isinstance(term, Applied):
        return names[term] if isinstance(term, str) else f"{term:.{_DIGITS}g}"
    form, binding, needs = FORMS[term.instruction]
    text = form.format(*map(formula, term.operands, [names] * 2, needs))
    return f"({text})" if binding < within else text
