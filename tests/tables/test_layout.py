import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt.errors import InputError
from metaopt.problems.documents import Document
from metaopt.tables.table import read_table


def table_of(folder, text, encoding="utf-8", target=None, **settings):
    path = folder / "table.csv"
    path.write_bytes(text.encode(encoding))
    return Document(path, target, settings).table


def numbers_of(table, place):
    plain = table.numbers(place).plain
    return [float(plain[cell]) for cell in table.column(place) if cell]


@pytest.mark.parametrize("target", [None, "ILL"])
@pytest.mark.parametrize(
    "text",
    [
        "dose,body mass,ill\n0.5,1200.25,yes\n-2,3,no\n",
        "dose;body mass;ill\r\n0,5;1.200,25;yes\r\n-2;3;no\r\n",
        "dose;body mass;ill\r\r\n0,5;1\u00a0200,25;yes\r\r\n\u22122;3;no\r\r\n",
        "\ufeffsep=;\ndose;body mass;ill\n0,5;1200,25;yes\n-2;3;no",
        "Trial results,,\n,,\ndose,body mass,ill\n\n0.5,1200.25,yes\n,,\n-2,3,no\n,,\n",
        "Trial results\ndose\tbody mass\till\t\n0,5\t1200,25\tyes\t\n-2\t3\tno\t\n",
        "# Made: today\n# By: us, and them\ndose|body mass|ill\r0.5|1200.25|yes\r-2|3|no\r",
        "Details,Values,\ndose,body mass,ill\n0.5,1200.25,yes\n-2,3,no\n",
        'dose, body mass, ill\n0.5, "1,200.25", yes\ndose, body mass, ill\n-2, 3, no\n',
        'dose, "body mass" , ill\n0.5, 1200.25, "yes" \n-2, "3" , no\n',
        '  dose "body mass" ill\n  0.5   1200.25 yes \n  -2  3  no\n',
    ],
)
def test_saved_forms_give_the_same_table(tmp_path, text, target):
    table = table_of(tmp_path, text, target=target).without_empty_rows()
    assert table.names == ["dose", "body mass", "ill"]
    assert [numbers_of(table, place) for place in (0, 1)] == [[0.5, -2], [1200.25, 3]]
    assert table.column(2) == ["yes", "no"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_cells(tmp_path, encoding):
    assert table_of(tmp_path, "x,é\n1,Zoë\n2,€\n", encoding).column(1) == ["Zoë", "€"]


@given(st.text(st.characters(categories=["L", "S"]), min_size=1, max_size=4))
def test_valid_utf_8_always_reads_as_utf_8(tmp_path, word):
    assert table_of(tmp_path, f'x,y\n1,"{word}"\n2,b\n').column(1) == [word, "b"]


@pytest.mark.parametrize(
    "text",
    [
        "1\t2.5\n3\t4\n1\t2.5\n",
        "red,1,lo\nred,2,hi\nblue,3,lo\n",
        "id1,7,lo\nid2,2,hi\nid3,3,lo\n",
        "A title\nred,,lo\nred,2,hi\nblue,3,lo\n",
    ],
)
def test_a_first_row_like_the_others_is_data(tmp_path, text):
    table = table_of(tmp_path, text)
    assert (table.header_line, table.names[0], len(table.rows)) == (None, "column1", 3)


@pytest.mark.parametrize(
    "first", ["2023,2024,label", "0,1,2", "7,8,rare"], ids=["years", "pandas", "a rare class"]
)
def test_a_first_row_that_could_be_either_is_not_guessed(tmp_path, first):
    label = "01" if first == "0,1,2" else "ab"
    text = f"{first}\n" + "".join(f"{n},{n * n},{label[n % 2]}\n" for n in range(9))
    with pytest.raises(InputError, match=r"line 1: .*--set header=1 or --set header=none"):
        table_of(tmp_path, text)
    assert table_of(tmp_path, text, header="1").names == first.split(",")
    assert len(table_of(tmp_path, text, header="none").rows) == 10


def test_a_header_may_share_a_name_with_a_class(tmp_path):
    assert table_of(tmp_path, "x,y\n1,y\n2,n\n3,y\n4,n\n").names == ["x", "y"]


def test_a_class_is_not_taken_for_the_header_that_names_the_target(tmp_path):
    text = "".join(f"{n},{n % 3},{'lo' if n < 5 else 'hi'}\n" for n in range(9))
    assert len(table_of(tmp_path, text, target="lo").rows) == 9


@pytest.mark.parametrize(
    ("text", "target", "names"),
    [
        (",0,1\n0,1.5,7\n1,2.5,3\n", None, ["", "0", "1"]),
        ('"x" "y"\n"1" 4 "lo"\n"2" 5 "hi"\n', None, ["", "x", "y"]),
        ("colour,y\n" + "red,a\nblue,b\ngreen,c\nblack,c\n" * 3, None, ["colour", "y"]),
        ("group,y\n" + "ctl,no\n" * 2 + "drug,yes\n" * 10, None, ["group", "y"]),
        ("male,died\n" + "male,died\nfemale,lived\n" * 6, "died", ["male", "died"]),
        ("1,a;b,lo\n2,c;d,lo\n3,a;b,hi\n4,c;d,hi\n", None, ["column1", "column2", "column3"]),
        ("1,5 2,25\n2,5 4,25\n", None, ["column1", "column2"]),
    ],
)
def test_the_columns_are_found_in_awkward_tables(tmp_path, text, target, names):
    table = table_of(tmp_path, text, target=target)
    assert (table.names, len(table.rows)) == (names, text.count("\n") - bool(table.header_line))


def test_a_row_of_units_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 2: this row is not like the data"):
        table_of(tmp_path, "dose,mass,ill\nmg,kg,\n1,2,a\n3,4,b\n5,6,a\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", r"line 3: .*column 3 \(c\) is missing"),
        ('a,b\n1,x\n2,"y\n3,z\n4,x\n', r"line 3: .*quote is not closed"),
        ("a,b\n", "a header but no rows"),
        ("PK\x03\x04\0\0", "not text"),
    ],
)
def test_a_broken_table_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,b\n1.125,"0,1"\n1.500,"1,2"\n', [1.125, 1.5]),
        ("a\tb\n1.125\t2\n1.500\t3\n", [1.125, 1.5]),
        ("a;b\n1.125;0.5\n1.500;3\n", [1.125, 1.5]),
        ("a;b\n1,125;0.5\n0,5;3\n", [1.125, 0.5]),
        ("a;b\n1.125;1\n1.000.000;3\n", [1125, 10**6]),
        ('a,b\n"1,125",1\n"2,000.5",3\n', [1125, 2000.5]),
    ],
)
def test_a_column_alone_says_what_its_marks_mean(tmp_path, text, values):
    assert numbers_of(table_of(tmp_path, text), 0) == values


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\n1.234\t2\n750\t3\n",
        "a\tb\n1,234\t2\n",
        'a,b\n"1,234",2\n',
        "a;b\n1.234;2\n",
        "a\tb\n1.234\t2,5\n",
    ],
)
def test_a_mark_that_could_be_either_is_not_guessed(tmp_path, text):
    with pytest.raises(InputError, match=r"line 2: column 1 \(a\): .*--set decimal="):
        table_of(tmp_path, text).numbers(0)
    read = {numbers_of(table_of(tmp_path, text, decimal=one), 0)[0] for one in ("point", "comma")}
    assert read == {1.234, 1234}


def test_one_slip_of_a_comma_multiplies_nothing(tmp_path):
    assert table_of(tmp_path, 'a,b\n1.125,1\n"1,5",2\n').numbers(0).plain == {"1.125": "1.125"}


BODY = "name,a,b\nx,1,0.5\ny,2,1.5\nz,3,4\nw,4,1\n"


@pytest.mark.parametrize("last", ["Total,10,7", "TOTAL:,,7.0", "Sum,10,7\n,,"])
def test_totals_are_left_out_and_named(tmp_path, caplog, last):
    assert len(table_of(tmp_path, BODY + last).rows) == 4
    assert "left out line 6, a row of totals" in caplog.text


@pytest.mark.parametrize("last", [",10,7", "Yhteensä,10,7", "Mean,2.5,1.75", "Total,3,3"])
def test_what_may_be_totals_is_not_guessed(tmp_path, last):
    with pytest.raises(InputError, match=r"line 6: .*--set totals=drop"):
        table_of(tmp_path, BODY + last)
    rows = [len(table_of(tmp_path, BODY + last, totals=one).rows) for one in ("drop", "keep")]
    assert rows == [4, 5]


@pytest.mark.parametrize(
    "text",
    [
        BODY.replace("b\n", "b\nTotal,10,7\n"),
        BODY + "Mean,2.5,1.75\nSD,1.3,1.6\n",
        BODY.replace("z,", "x Total,3,2\nz,") + "z Total,7,5\nGrand Total,10,7\n",
    ],
)
def test_other_summaries_can_be_dropped(tmp_path, text):
    assert table_of(tmp_path, text, totals="drop").column(0) == list("xyzw")


@pytest.mark.parametrize("inputs", [(1, 2, 3, 6), (-2, -1, 1, 2, 0), [2**n for n in range(12)]])
def test_ordinary_numbers_are_no_totals(tmp_path, inputs):
    text = "x,y\n" + "".join(f"{x},{2 * x}\n" for x in inputs)
    assert len(table_of(tmp_path, text).rows) == len(inputs)


def test_verbatim_keeps_spaces_line_ends_and_empty_cells(tmp_path):
    text = 'input1,output1\n,\n" a\nb", \n\nc;d,e\n'
    rows = read_table(tmp_path, text, {}, verbatim=True).rows
    assert rows == [(2, ["", ""]), (3, [" a\nb", " "]), (6, ["c;d", "e"])]


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(-(10**7), 10**7), st.sampled_from("ab")), min_size=2, max_size=8
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([".", ",", ".,", ",.", ", "]),
    st.integers(0, 4),
)
def test_numbers_in_any_notation_are_right_or_refused(tmp_path, rows, separator, marks, places):
    """But for points that mark thousands where nothing in the file hints at it."""
    if marks == ",." and not places and separator != ";":
        return
    values = [number / 10**places for number, _ in rows]
    notation = str.maketrans({".": marks[0], ",": marks[1:]})
    cells = [f"{value:,.{places}f}".translate(notation) for value in values]
    text = io.StringIO()
    body = [(cell, label) for cell, (_, label) in zip(cells, rows, strict=True)]
    csv.writer(text, delimiter=separator).writerows([("x", "y"), *body])
    try:
        assert numbers_of(table_of(tmp_path, text.getvalue()), 0) == values
    except InputError as error:
        assert "--set decimal=" in str(error)


@settings(max_examples=400)
@given(st.text('ab1.,;\t "\n#', max_size=40), st.sampled_from([None, "a"]))
def test_any_text_is_a_rectangle_or_a_message(tmp_path, text, target):
    try:
        table = table_of(tmp_path, text, target=target)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert {len(cells) for _, cells in table.rows} == {len(table.names)}


def test_letter_case_matters_only_between_columns_that_differ_in_it(tmp_path):
    table = table_of(tmp_path, "age,Age,Height\n1,2,3\n4,5,6\n")
    assert list(map(table.find, ["age", " Age", "HEIGHT", "weight"])) == [0, 1, 2, None]
    with pytest.raises(InputError, match="2 columns are named 'AGE'"):
        table.find("AGE")
