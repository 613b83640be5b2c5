import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt.errors import InputError
from metaopt.tables import read_grid


def grid_of(folder, text, **options):
    path = folder / "table.csv"
    path.write_bytes(text.encode())
    return read_grid(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "dose,body mass,ill\n0.5,1200.25,yes\n-2,3,no\n",
        "dose;body mass;ill\r\n0,5;1.200,25;yes\r\n-2;3;no\r\n",
        "\ufeffsep=;\ndose;body mass;ill\n0,5;1200,25;yes\n-2;3;no",
        "Trial results,,\n,,\ndose,body mass,ill\n\n0.5,1200.25,yes\n,,\n-2,3,no\n",
        "Trial results\ndose\tbody mass\till\t\n0,5\t1200,25\tyes\t\n-2\t3\tno\t\n",
        'dose, body mass, ill\n0.5, "1,200.25", yes\ndose, body mass, ill\n-2, 3, no\n',
        '  dose "body mass" ill\n  0.5   1200.25 yes \n  -2  3  no\n',
    ],
)
def test_saved_forms_give_the_same_table(tmp_path, text):
    grid = grid_of(tmp_path, text)
    assert grid.header == ["dose", "body mass", "ill"]
    numbers = [[grid.number(cell) for cell in cells] for _, cells in grid.rows]
    assert numbers == [[0.5, 1200.25, None], [-2, 3, None]]


def test_a_table_of_numbers_has_no_header(tmp_path):
    grid = grid_of(tmp_path, "1\t2.5\n3\t4\n")
    assert (grid.header, grid.rows) == (None, [(1, ["1", "2.5"]), (2, ["3", "4"])])


def test_verbatim_keeps_spaces_line_ends_and_empty_cells(tmp_path):
    grid = grid_of(tmp_path, 'input1,output1\n,\n" a\nb", \n\nc;d,e\n', verbatim=True)
    assert grid.rows == [(2, ["", ""]), (3, [" a\nb", " "]), (6, ["c;d", "e"])]


def test_a_ragged_row_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 3: .*column 3 \(c\) is missing"):
        grid_of(tmp_path, "a,b,c\n1,2,3\n4,5\n6,7,8\n")


def test_a_comma_that_could_be_either_mark_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match=r"line 2: the comma in '1,234'"):
        grid_of(tmp_path, "a\tb\n1,234\t2\n").number("1,234")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('ab1.,;\t "\n#', max_size=40), st.booleans())
def test_any_text_is_a_rectangle_or_a_message(tmp_path_factory, text, verbatim):
    try:
        grid = grid_of(tmp_path_factory.getbasetemp(), text, verbatim=verbatim)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert {len(cells) for _, cells in grid.rows} <= {len(grid.header or grid.rows[0][1])}
