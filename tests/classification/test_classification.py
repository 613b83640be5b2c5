import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

import metaopt
from metaopt import MosesClassifier
from metaopt.errors import InputError

QUICK = ("--solver", "moses", "--target", "ill", "--budget", 2000, "--jobs", 1, "--json")


def patients(seed=0, count=120):
    """Ill if the dose is high in a smoker, or the ward is east. A tenth of the ages are missing."""
    rng = np.random.default_rng(seed)
    rows = [["dose", "smoker", "ward name", "age", "ill"]]
    for _ in range(count):
        dose = round(rng.uniform(0, 2) + 3 * rng.integers(2), 2)
        smoker, ward = rng.choice(["yes", "no"]), rng.choice(["east", "west", "north"])
        age = "" if rng.random() < 0.1 else rng.integers(20, 90)
        rows.append(
            [dose, smoker, ward, age, int((dose > 2.5 and smoker == "yes") or ward == "east")]
        )
    return rows


def written(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def solved(cli, folder, text, *options):
    (folder / "table.csv").write_bytes(text.encode())
    return cli("solve", "table.csv", *QUICK, *options)


def test_the_formula_is_short_and_in_the_users_names(cli, tmp_path):
    result = solved(cli, tmp_path, written(patients())).json
    (run,) = result["runs"]
    assert (run["best"], run["size"], result["cross_validated_accuracy"]) == (0, 3, 1.0)
    assert all(word in run["solution"] for word in ("dose", "smoker", '"ward name"', "east"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: written(rows, ";").replace(".", ",").replace("\n", "\r\n"),
        lambda rows: "Ward survey,,,,\n\n" + written(rows),
        lambda rows: written(rows).replace("\n", "\n,,,,\n\n"),
        lambda rows: written(rows).replace(",,", ",NA,"),
        lambda rows: written(rows[:60]) + written(rows[60:]).replace("east", "\uff25ast.", 2),
        lambda rows: written(rows).replace(",0\n", ",well\n").replace(",1\n", ",sick\n"),
    ],
)
def test_saved_forms_give_the_clean_tables_result(cli, tmp_path, saved):
    rows = patients()
    for row in rows[1::9]:
        row[-1] = 1 - row[-1]
    clean, other = (solved(cli, tmp_path, text).json for text in (written(rows), saved(rows)))
    text = other["runs"][0]["solution"]
    other["runs"][0]["solution"] = text.replace("well", "0").replace("sick", "1")
    assert other == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,ill\n1,yes\n2,Yes\n", "has only one class, 'yes'"),
        ("a,il\n1,0\n2,1\n", "line 1: unknown column 'ill' (did you mean 'il'?)"),
        ("a,ill\n1,0\n2,\n3,1\n", "line 3: the target 'ill' is missing"),
        ("a,a,ill\n1,1,0\n2,2,1\n", "2 columns are named 'a'"),
        (
            "a,ill\n" + "".join(f"{n}.5,{n % 2}\n" for n in range(20)) + "7kg,1\n",
            "line 22: column 1 (a): '7kg'",
        ),
        ("a,ill\n" + "".join(f"{n},{n}.5\n" for n in range(20)), "measurements, not classes"),
        ("a,ill\n" + "".join(f"{n},{n}.5 kg\n" for n in range(20)), "measurements with a unit"),
    ],
)
def test_faults_are_named(cli, tmp_path, text, message):
    finished = solved(cli, tmp_path, text)
    assert finished.code == 2
    assert message in finished.err


def test_choosing_among_many_columns_does_not_leak_into_the_accuracy(cli, tmp_path):
    """On noise, columns chosen on all the rows would score far above a half."""
    rng = np.random.default_rng(0)
    cells = np.column_stack([rng.normal(size=(60, 150)).round(3), np.arange(60) % 2])
    text = written([[*(f"g{at}" for at in range(150)), "ill"], *cells.tolist()])
    (run,) = solved(cli, tmp_path, text).json["runs"]
    assert run["training_accuracy"] > 0.85
    assert run["cross_validated_accuracy"] < 0.65


def test_two_columns_that_tell_nothing_alone_are_found():
    rng = np.random.default_rng(0)
    table = rng.integers(2, size=(800, 200))
    labels = table[:, 17] ^ table[:, 140] ^ (rng.random(800) < 0.1)
    model = MosesClassifier(budget=20_000, parsimony=0.3).fit(table, labels)
    assert (model.predict(table) == table[:, 17] ^ table[:, 140]).all()


def test_a_saved_classifier_answers_new_rows(cli, tmp_path):
    new = patients(seed=1, count=30)
    (tmp_path / "new.csv").write_text(written(new))
    (tmp_path / "bare.csv").write_text(written([row[2::-1] for row in new], ";"))
    options = ("--save", "rule.toml", "--test", "new.csv")
    assert solved(cli, tmp_path, written(patients()), *options).json["runs"][0]["solved"]
    for name, accuracy in (("new.csv", 1.0), ("bare.csv", None)):
        answers = cli("run", "rule.toml", name, "--json").json
        assert (answers["rows"], answers["accuracy"]) == ([[str(r[-1])] for r in new[1:]], accuracy)


def test_three_classes_and_push_use_the_same_folds(cli, tmp_path):
    rows = [[row[1], row[2], row[2] + "ern"] for row in patients()[1:]]
    text = written([["smoker", "ward", "ill"], *rows])
    for solver in ("moses", "push"):
        (run,) = solved(cli, tmp_path, text, "--solver", solver).json["runs"]
        assert (run["cross_validated_accuracy"], run["folds"]) == (1.0, 10)


def test_the_estimator_takes_text_and_gaps():
    _, *rows = patients()
    inputs = [[cell if cell != "" else None for cell in row[:-1]] for row in rows]
    labels = [("well", "sick")[row[-1]] for row in rows]
    model = MosesClassifier(budget=3000).fit(inputs, labels)
    assert (model.predict(inputs).tolist(), model.size_) == (labels, 3)


@parametrize_with_checks([MosesClassifier(budget=1000)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(["", "1", "2.5", "a", "B", "1e308"]), min_size=3, max_size=3))
)
def test_any_table_gives_a_classifier_or_a_message(tmp_path_factory, rows):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text(written([list("abc"), *rows]))
    try:
        (run,) = metaopt.solve(path, solver="moses", target="c", budget=50, jobs=1).runs
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        assert run.training_accuracy >= run.majority_share - 1e-9


@settings(max_examples=100)
@given(st.data())
def test_a_damaged_classifier_file_gets_a_message(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp()
    text = (
        'format = 1\nkind = "classifier"\ntarget = "c"\notherwise = "no"\n'
        '[[rules]]\nclass = "yes"\nformula = "not x1"\n'
        'conditions = [{column = "a", test = ">", value = 1}]\n'
    )
    at = data.draw(st.integers(0, len(text)))
    (folder / "rule.toml").write_text(
        text[:at] + data.draw(st.text('2x"[', max_size=1)) + text[at + 1 :]
    )
    (folder / "rows.csv").write_text("a,b\n0,0\n")
    try:
        assert len(metaopt.run(folder / "rule.toml", folder / "rows.csv").rows) == 1
    except InputError as error:
        assert "rule.toml" in str(error) or "rows.csv" in str(error)


def rare_class(count=400):
    """A tenth of the rows are high, and three in ten of those are of the rare class."""
    rng = np.random.default_rng(0)
    X = rng.random((count, 2))
    return X, (X[:, 0] > 0.9) & (rng.random(count) < 0.3)


def test_balanced_weights_find_a_rare_class(tmp_path):
    X, y = rare_class()
    plain, balanced = (MosesClassifier(2000, class_weight=each) for each in (None, "balanced"))
    assert plain.fit(X, y).predict(X)[y].mean() < 0.7 < balanced.fit(X, y).predict(X)[y].mean()
    path, options = tmp_path / "t.csv", {"solver": "moses", "budget": 2000, "jobs": 1}
    path.write_text(written([("a", "b", "y"), *zip(*X.T, y, strict=True)]))
    metaopt.solve(path, settings={"class_weight": "balanced"}, save=tmp_path / "m.toml", **options)
    answers = np.ravel(metaopt.run(tmp_path / "m.toml", path).rows) == "True"
    assert answers[y].mean() > 0.9 > answers[~y].mean() * 5


def test_chances_are_the_shares_among_rows_with_the_same_answer():
    X, y = rare_class()
    model = MosesClassifier(2000, class_weight={True: 4}).fit(X, y)
    chances, said = model.predict_proba(X)[:, 1], model.predict(X)
    for side in said, ~said:
        share = np.average(y[side], weights=1 + 3 * y[side])
        assert chances[side] == pytest.approx(share, abs=0.02)


def test_a_vote_is_saved_whole_and_beats_one_formula_on_a_wide_table(tmp_path):
    rng = np.random.default_rng(0)
    for name, count in ("t", 40), ("u", 400):
        y = np.arange(count) % 2
        table = np.c_[rng.normal(y[:, None], 1.2, (count, 30)).round(2), y]
        (tmp_path / f"{name}.csv").write_text(written([[f"g{at}" for at in range(31)], *table]))
    options = {"solver": "moses", "budget": 300, "jobs": 1, "test": tmp_path / "u.csv"}
    one, many = (
        metaopt.solve(
            tmp_path / "t.csv",
            settings={"votes": votes, "folds": 1},
            save=tmp_path / f"{votes}.toml",
            **options,
        ).runs[0]
        for votes in (1, 15)
    )
    assert many.test_accuracy > one.test_accuracy + 0.1
    assert metaopt.run(tmp_path / "15.toml", tmp_path / "t.csv").accuracy == many.training_accuracy
