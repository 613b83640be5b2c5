"""What the cells of a table of classes mean, when it is fitted and when its model is run."""

import shutil
import tomllib
from pathlib import Path

import pytest

import metaopt

pytestmark = pytest.mark.usefixtures("samples")
QUICK = ("--solver", "moses", "--budget", 500, "--set", "folds=1", "--jobs", 1)
FORMAT_1 = Path(__file__).parents[1] / "format-1"


@pytest.fixture
def fit(cli):
    def solved(table, *options):
        Path("model.toml").unlink(missing_ok=True)
        return cli("solve", table, *QUICK, "--save", "model.toml", "--json", *options)

    return solved


def formula(finished):
    return finished.json["runs"][0]["solution"]


def answers(table, model="model.toml", **settings):
    return [answer for (answer,) in metaopt.run(model, table, settings=settings).rows]


def last_column(table):
    return [line.split(",")[-1] for line in Path(table).read_text("utf-8").splitlines()[1:]]


def written(text, name="own.csv"):
    Path(name).write_text(text, "utf-8")
    return name


def test_commas_in_one_column_leave_the_points_of_another_alone(fit):
    assert formula(fit("lst.csv")) in ("lo if dose <= 1.44, else hi", "hi if dose > 1.44, else lo")
    assert answers("lst-new.csv") == ["lo", "hi"]


@pytest.mark.parametrize("name", ["geno", "geno2", "na", "blood", "codes", "pm", "ticks"])
def test_categories_stay_apart_and_labels_come_back_as_written(fit, name):
    assert fit(f"{name}.csv").json["runs"][0]["best"] == 0
    assert answers(f"{name}.csv") == last_column(f"{name}.csv")


@pytest.mark.parametrize("labels", [("3.1", "3.10"), ("+1", "-1"), ("01", "1"), ("NA", "EU")])
def test_labels_that_look_like_numbers_or_gaps_are_text(fit, labels):
    table = written("x,y\n" + "".join(f"{n},{labels[n // 10]}\n" for n in range(20)))
    assert fit(table).code == 0
    assert answers(table) == last_column(table)


def smokers(spellings):
    rows = [f"{each},{int(each.lower().startswith('y'))}\n" for each in spellings]
    return written("smoker,ill\n" + "".join(rows))


@pytest.mark.parametrize("stray", ["Yes", "yes.", "y\uff45s"])
def test_a_stray_spelling_gives_the_clean_result_and_a_line(fit, stray):
    clean = fit(smokers(["yes", "no"] * 10))
    finished = fit(smokers([stray, "no"] + ["yes", "no"] * 9))
    assert finished.json == clean.json
    assert "as 'yes' in column 'smoker'; --set spellings=distinct" in finished.err


@pytest.mark.parametrize(
    ("cells", "named"),
    [(["yes", "no", "Yes"] * 9, "'yes' and 'Yes'"), (["GG", "GT"] * 9 + ["gg"], "'GG' and 'gg'")],
)
def test_spellings_that_cannot_be_told_are_named_with_the_setting(fit, cells, named):
    table = written("x,y\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    assert f"{named} could be one category or several; give --set spellings=" in fit(table).refusal
    for choice, classes in (("merge", 2), ("distinct", 3)):
        assert f"{classes} classes" in fit(table, "--set", f"spellings={choice}").err


def wards(gap, others=("east", "west")):
    rows = [f"{ward},{int(ward == gap)}\n" for ward in (gap, *others) * 6]
    return written("ward,ill\n" + "".join(rows))


@pytest.mark.parametrize("gap", ["NA", "?", "n/a", "-"])
def test_a_columns_one_word_for_a_gap_gives_the_result_of_empty_cells(fit, gap):
    clean, finished = formula(fit(wards(""))), fit(wards(gap))
    assert formula(finished) == clean == "1 if ward is missing, else 0"
    assert f"read {gap!r} in column 'ward' as a gap" in finished.err
    assert "ward = " in formula(fit(wards(gap), "--set", "missing="))


def test_a_code_among_codes_is_no_gap_unless_the_user_says_so(fit):
    table = wards("NA", ("EU", "AS"))
    assert formula(fit(table)) == "1 if ward = NA, else 0"
    assert formula(fit(table, "--set", "missing=NA")) == "1 if ward is missing, else 0"


def test_a_word_among_numbers_is_named_and_a_setting_makes_them_categories(fit):
    table = written("rooms,y\n" + "1,a\n2,a\n3,b\n" * 5 + "4+,b\n")
    assert "line 17: column 1 (rooms): '4+' is not a number" in fit(table).refusal
    assert "rooms" in formula(fit(table, "--set", "text=rooms"))


def test_new_rows_are_read_as_the_old_ones_were(fit, cli):
    rows = [f"{1 + n / 8:.3f};{'1A'[n % 3 == 0]};{int(n > 5 or n % 3 == 0)}" for n in range(12)]
    text = "\n".join(["dose;code;y", "0.5;2;0", *rows * 3]).replace(".", ",")
    assert fit(written(text)).json["runs"][0]["best"] == 0
    # Alone, these doses could be thousands, and these codes numbers.
    assert answers(written("CODE;dose\n1;1,125\n2;2,125\n", "new.csv")) == ["0", "1"]
    assert answers(written("code,dose\na,1.125\n1,1.125\n", "new.csv")) == ["1", "0"]
    new = written("code,dose\nA,1\nA,9 mg\n", "new.csv")
    assert "line 3: column 2 (dose): '9 mg' is not" in cli("run", "model.toml", new).refusal


def test_codes_that_a_spreadsheet_has_shortened_are_known(fit):
    fit(written("m,y\n" + "01,lo\n02,lo\n11,hi\n12,hi\n" * 2))
    assert answers(written("m\n1\n2\n11\n12\n")) == ["lo", "lo", "hi", "hi"]


def test_a_model_keeps_the_decimal_setting(fit):
    fit(written("x;y\n100;lo\n200;lo\n300;lo\n700;hi\n800;hi\n"), "--set", "decimal=comma")
    assert answers(written("x\n1.200\n300\n")) == ["hi", "lo"]


@pytest.mark.parametrize("odd", ["#DIV/0!", ".", "3.10"])
def test_cells_that_would_change_a_columns_meaning_are_named(fit, odd):
    table = written('"dose, mg",y\n' + f"1,lo\n3.1,hi\n{odd},lo\n" * 3)
    assert "line 4: column 1 (dose, mg)" in fit(table).refusal
    assert fit(table, "--set", "text=dose, mg").json["runs"][0]["best"] == 0


def test_a_header_setting_leaves_the_test_table_its_own(fit):
    table = written("Report\n" + Path("lohi.csv").read_text())
    assert fit(table, "--set", "header=2", "--test", "lohi.csv").json["runs"][0]["solved"]


def test_a_model_keeps_apart_in_new_rows_what_it_kept_apart(fit):
    fit("geno.csv")
    assert answers(written("genotype\nAA\nAA\naa\n")) == ["no", "no", "yes"]
    fit("na.csv")
    assert answers(written("region,id\nNA,1\n,2\n")) == ["y", "n"]


def test_a_row_of_empty_cells_keeps_its_place(fit):
    fit("lohi.csv")
    assert answers("gap.csv") == answers(written("x\n1\n\n20\n")) == ["lo", "lo", "hi"]


def test_a_number_is_never_escaped_and_escaped_text_is_announced(fit, cli):
    fit("pm.csv")
    finished = cli("run", "model.toml", "pm.csv")
    assert (finished.out.split()[1], "--json" in finished.err) == ("-1", False)
    fit(written("x,y\n" + "1,=a\n9,-b\n" * 3))
    finished = cli("run", "model.toml", "own.csv")
    assert (finished.out.split()[1:3], "--json" in finished.err) == (["'=a", "'-b"], True)


def test_a_table_without_a_header_loses_no_row(fit):
    assert "30 rows" in fit("nohdr.csv").err
    assert answers("nohdr.csv") == [line[-2:] for line in Path("nohdr.csv").read_text().split()]


def test_a_table_of_bits_is_classified_and_the_output_says_so(fit):
    finished = fit("bits.csv", "--test", "bits.csv")
    assert (finished.json["problem"], finished.json["runs"][0]["test_accuracy"]) == ("table", 1)
    assert "Read bits.csv as table: 6 rows" in finished.err


@pytest.mark.parametrize(("name", "separator"), [("t.txt", " "), ("t.dat", "\t"), ("t", ",")])
def test_the_last_column_of_a_numeric_table_is_the_class(fit, name, separator):
    text = "a b y\n" + "".join(f"{n} {n % 3} {int(n > 5)}\n" for n in range(12))
    assert "2 classes in 'y'" in fit(written(text.replace(" ", separator), name)).err


def test_a_test_table_needs_its_classes(fit):
    assert "a test needs the classes" in fit("lohi.csv", "--test", "gap.csv").refusal


def test_a_saved_classifier_holds_only_the_columns_that_it_uses(fit):
    fit("lohi.csv")
    content = tomllib.loads(Path("model.toml").read_text())
    assert (content["format"], content["columns"].keys()) == (3, {"x", "y"})


def test_a_classifier_of_format_1_keeps_its_meaning():
    model = shutil.copy(FORMAT_1 / "classifier.toml", ".")
    assert metaopt.run(model, FORMAT_1 / "wards.csv").accuracy == 1
    rows = "ward,dose,smoker\nWEST,1,Yes\nwest.,4,yes\nNA,1,no\nnorth,NA,yes\n"
    assert answers(written(rows), model) == ["-1", "1", "1", "-1"]
