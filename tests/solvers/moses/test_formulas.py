import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt.errors import InputError
from metaopt.problems.truth_table import all_rows
from metaopt.solvers.moses.formulas import Formula


def random_formula(rng, literals, variables):
    if literals == 1:
        return int(rng.integers(2 * variables))
    cut = int(rng.integers(1, literals))
    parts = (random_formula(rng, size, variables) for size in (cut, literals - cut))
    return Formula(bool(rng.integers(2)), tuple(parts))


def truth(text, variables):
    """Python's own reading of the text."""
    code = compile(text, "formula", "eval")
    names = [f"x{at + 1}" for at in range(variables)]
    return [
        bool(eval(code, {"true": True, "false": False}, dict(zip(names, row, strict=True))))
        for row in all_rows(variables).tolist()
    ]


def split(node):
    literals = {item for item in node.items if isinstance(item, int)}
    return literals, [item for item in node.items if isinstance(item, Formula)]


def check_and(node, dominant, command, is_root=False):
    """Holman's seven conditions, on an AND node and all below it."""
    guard, ors = split(node)
    known = dominant | guard
    assert not any(literal ^ 1 in known for literal in guard)
    assert ors or guard
    assert is_root or guard or len(ors) > 1
    assert not guard & dominant
    assert not guard & command
    for child in ors:
        units, ands = split(child)
        assert not child.is_and and all(each.is_and for each in ands)
        assert len(child.items) > 1
        assert not set.intersection(*({unit} for unit in units), *(split(one)[0] for one in ands))
        for unit in units:
            check_and(Formula(True, (unit,)), known, command | units - {unit})
        for each in ands:
            check_and(each, known, command | units)


@pytest.mark.parametrize(("literals", "variables"), [(6, 3), (16, 4), (40, 6), (120, 8)])
def test_reduction_keeps_the_truth_table_and_reaches_the_normal_form(literals, variables):
    rng = np.random.default_rng(literals)
    for _ in range(250):
        formula = random_formula(rng, literals, variables)
        reduced = formula.reduced()
        assert truth(reduced.text(), variables) == truth(formula.text(), variables)
        assert reduced.reduced() == reduced
        if reduced.items:
            check_and(reduced if reduced.is_and else Formula(True, (reduced,)), set(), set(), True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x1 and x2 or x1 and x3", "x1 and (x2 or x3)"),
        ("(x1 or x2) and (x1 or x3)", "x1 or (x2 and x3)"),
        ("x1 and x2 or x1 and not x2", "x1"),
        ("x1 or not x1 and x64", "x1 or x64"),
        ("not (x1 or not x1)", "false"),
        ("x1 and (x2 or true)", "x1"),
    ],
)
def test_worked_reductions(text, expected):
    assert Formula.parse(text).reduced().text() == expected


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(["x1", "x2", "x3", "x0", "and", "or", "not", "(", ")", "true", "false"]),
        max_size=9,
    )
)
def test_any_words_mean_what_python_takes_them_to_or_get_a_message(words):
    try:
        formula = Formula.parse(text := " ".join(words))
    except InputError:
        return
    assert formula(all_rows(3)).tolist() == truth(text, 3)
    assert formula.reduced()(all_rows(3)).tolist() == truth(text, 3)


def test_deep_nesting_meets_a_limit():
    with pytest.raises(InputError, match="limit"):
        Formula.parse("(" * 5000 + "x1" + ")" * 5000)
