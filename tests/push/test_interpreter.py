import math
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaopt import InputError
from metaopt.push import Interpreter, score
from metaopt.solvers.push.instructions import INSTRUCTIONS
from tests.push.reference import RULES, TYPES, WHOLE_STACK, Literal, Reference, spell

TAGGERS = [*(f"tag_{each}" for each in TYPES), "tagged", "tagged_code", "tagged_when", "untag"]
NAMES = [*RULES, *WHOLE_STACK, "exec_while"]
VALUES = {
    "integer": [0, 1, 2, 3, -1, -7, 65, 10**6, -(10**12)],
    "float": [0.0, 0.5, -2.25, 3.0, 1e-6, 1e11],
    "boolean": [True, False],
    "char": list("aB 7\n\ré٣"),
    "string": ["", "ab", "a b\tb\ra", "-12", "77", "+5", "2.5e-1", "3000000000"],
    "vector_integer": [(), (1, 2, 1), (0,)],
    "vector_float": [(), (0.5, 3.0)],
    "vector_boolean": [(), (True, False, True)],
    "vector_string": [(), ("ab", "", "ab")],
}
INPUTS = {"in1": Literal("integer", 4), "in2": Literal("string", "ba")}
# One program names every type, so that all the tests share one interpreter.
EVERY_TYPE = f"({' '.join(f'{each}_flush' for each in TYPES if each != 'exec')})"


def interpreter(text, inputs=(4, "ba"), **limits):
    return Interpreter(f"(exec_pop {EVERY_TYPE} {text})", inputs, **limits)


def random_program(rng):
    """On a few types, so that instructions find their arguments."""
    types = ["integer", "boolean", "exec", *rng.sample(TYPES, 2)]
    types += ["char"] * ("string" in types) + [each.removeprefix("vector_") for each in types]
    names = [name for name in NAMES if any(name.startswith(each) for each in types[2:])]
    names += [name for name in NAMES if name.removeprefix("print_") in (*types, "newline")]
    names = [name for name in names if "flush" not in name or rng.random() < 0.1]

    def code(depth):
        draw, kind = rng.random(), rng.choice([each for each in types if each in VALUES])
        if draw < 0.12 and depth < 4:
            return tuple(code(depth + 1) for _ in range(rng.randrange(7)))
        if draw < 0.2:
            return rng.choice([*INPUTS, *(f"{each}_{rng.randrange(6)}" for each in TAGGERS)])
        if draw < 0.5:
            return Literal(kind, rng.choice(VALUES[kind]))
        return "code_quote" if draw < 0.58 and "code" in types else rng.choice(names)

    return tuple(code(0) for _ in range(rng.randrange(70)))


def test_the_reference_knows_every_general_instruction():
    special = ("literal", "input", "output", "element", "file", "char_roll")
    assert {*NAMES, *TAGGERS} == {name for name in INSTRUCTIONS if not name.startswith(special)}


@pytest.mark.parametrize("matching", ["next", "nearest", "exact"])
def test_random_programs_agree_with_the_reference(matching):
    rng = random.Random(matching)
    for _ in range(500):
        program, limits = random_program(rng), {"max_points": 60, "max_length": 20}
        ours = interpreter(spell(program), step_limit=202, tag_matching=matching, **limits).run()
        theirs = Reference(program, INPUTS, matching=matching, **limits).run(200)
        assert (ours.stacks, ours.steps - 2) == (theirs.shown(), theirs.steps), spell(program)
        assert ours.printed == theirs.printed, spell(program)
        assert ours.tags == {tag: spell(code) for tag, code in theirs.tags.items()}


def test_the_factorial_loop_takes_the_published_steps():
    cases = [([n], [math.factorial(n)]) for n in range(1, 11)]
    scores = score(["( 1 1 in exec_do*range integer_mult )", "(in)"], cases)
    assert scores.errors.tolist() == [[0] * 10, [math.factorial(n) - n for n in range(1, 11)]]
    assert scores.steps == 285 + 20


def test_the_slides_example_traces_step_by_step():
    states = list(interpreter("2 3 INTEGER.* 4.1 5.2 FLOAT.+ TRUE FALSE BOOLEAN.OR").trace())
    assert states[4]["integer"] == [3, 2]
    assert states[-1] == {"integer": [6], "float": [4.1 + 5.2], "boolean": [True]}


def test_entry_points_keep_their_state():
    counter = interpreter("0 tag_exec_10 integer_inc tag_exec_20 (2 integer_mult)").run()
    assert counter.call(10).call(3).call(15).call(21).stack("integer") == [5]


@pytest.mark.parametrize(
    "text",
    [
        '"ab" exec_y (string_dup string_concat)',
        "exec_y (exec_dup exec_dup exec_dup exec_y (exec_dup 1))",
        "code_quote (1) exec_y (code_dup code_list code_dup code_dup code_eq)",
        "[1] exec_y (T_dup T_concat T_dup T_pushall)".replace("T", "vector_integer"),
        "tag_exec_1 (tagged_1 tagged_1 2.5 code_fromfloat) tagged_1",
    ],
)
def test_runaway_programs_stop_at_the_limits(text):
    ran = interpreter(text, step_limit=100_000).run()
    assert ran.steps <= 100_000
    assert max(map(len, ran.stack("string", 3) + ran.stack("vector_integer", 3)), default=0) <= 5000
    assert max(len(ran.stack(name)) for name in ("integer", "boolean")) <= 10_000


def test_deep_nesting_is_no_recursion():
    text = "(" * 5000 + "1" + ")" * 5000
    assert interpreter(f"code_quote {text}").run().stack("code") == [text]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "(1\n integer_ad)",
            r"line 2: unknown instruction 'integer_ad' \(did you mean 'integer_add'",
        ),
        ("(1))", "closes nothing"),
        ("((1)", "never closed"),
        ('"abc', "not closed"),
        ("[1 true]", "one type"),
        ("10000000000000", "at most"),
        ("1 " * 9000, "8,000 points"),
    ],
)
def test_bad_programs_are_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        Interpreter(text)


PIECES = [
    *'()[]"\\;\n ',
    "1",
    "1e999",
    "-.5",
    "tag_exec_",
    "9" * 40,
    "in1",
    "in9",
    "exec_y",
    "é",
    "\\u",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_damaged_programs_run_or_are_refused(text):
    with suppress(InputError):
        assert interpreter(text).run().steps > 0


@pytest.mark.parametrize(
    ("literal", "text"),
    [("3.0", "3.0"), ("-0.25", "-0.25"), ("1e7", "1.0E7"), ("0.00025", "2.5E-4"), ("0.0", "0.0")],
)
def test_floats_are_printed_as_java_does(literal, text):
    assert interpreter(f"{literal} print_float").run().printed == text


@given(*[st.text("ab\U0001f600", max_size=150)] * 2)
def test_the_error_of_a_string_is_the_edit_distance(got, wanted):
    row = range(len(wanted) + 1)
    for at, char in enumerate(got):
        before, row = row, [at + 1]
        for place, other in enumerate(wanted):
            row.append(min(row[-1] + 1, before[place + 1] + 1, before[place] + (char != other)))
    assert score(["(in1)"], [([got], [wanted])]).errors[0, 0] == row[-1]


def test_the_printed_text_answers_as_the_setting_says():
    programs, cases = ['("abc")', '("abc" 7 print_integer)'], [([1], ["abc"])]
    for printed, errors in {"maybe": [0, 3], "always": [3, 3], "never": [0, 0]}.items():
        assert score(programs, cases, printed=printed).errors.ravel().tolist() == errors
