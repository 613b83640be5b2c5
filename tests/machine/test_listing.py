import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaopt import InputError
from metaopt.machine.listing import format_listing, parse_listing
from metaopt.machine.simplifier import simplify
from metaopt.machine.table import INSTRUCTIONS
from metaopt.operator_file import parse_operator
from tests import helpers


def test_the_slides_spelling_reads_as_the_plain_one():
    slides = "0 RPT, 33, 18  # all\n1 nop 0\n\n2 Inc, 3\n3 IfRand, 3, 6\n4 Ivt, \u2212 3 7"
    assert parse_listing(slides) == parse_listing("Rpt 33 18\nNop\nInc 3\nIfRand 3 6\nIvt -3")


def test_dead_lines_are_dropped_and_spans_follow():
    program = parse_listing("Rpt 33 18\nNop\nInc 8\nRnd 1\nIfRand 3 6\nNop\nIvt -3\nClr 2")
    assert simplify(program) == parse_listing("Rpt 33 3\nInc 3\nIfRand 3 1\nIvt -3")


@given(st.integers(0, 2**32))
def test_a_printed_program_reads_back(seed):
    alphabet = helpers.instances_of("setcover", size=10)[0].alphabet(expert=True)
    program = helpers.random_program(np.random.default_rng(seed), alphabet, 12)
    assert parse_listing(format_listing(program)) == program


WORDS = [
    *INSTRUCTIONS,
    "#:",
    "=",
    "format",
    "parameters.x",
    "constants.k",
    "1e999",
    "-3",
    "0.5",
    "[",
]


@given(st.lists(st.sampled_from([*WORDS, "\n", "\n", "1", "2"]) | st.text(max_size=3), max_size=25))
def test_any_text_gives_an_operator_or_a_located_error(words):
    try:
        assert parse_operator(" ".join(words), "x.rm").program
    except InputError as error:
        assert str(error).startswith("x.rm")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("Nop\nFlop 1", 2, "did you mean 'Flip'"),
        ("# title\n\nAdd 1 2", 3, "takes 3 operands"),
        ("Inc x", 1, "not a number"),
        ("Set 0 nan", 1, "finite"),
        ("Nop\n" * 300, 257, "at most 256"),
        ("Nop\n#: format = 99", 2, "newer metaopt"),
        ("Nop\n#: parameters.population = 0", 2, "population must be"),
        ("PickAny 0\nFeature 1 0 ratio", 2, "does not work on hamming"),
    ],
)
def test_a_malformed_listing_exits_with_file_line_and_cause(cli, tmp_path, text, line, cause):
    (tmp_path / "bad.rm").write_text(text)
    code, out, err = cli("solve", "hamming-p1-32", "--operator", "bad.rm")
    assert (code, out) == (2, "")
    assert f"bad.rm, line {line}: " in err
    assert cause in err
