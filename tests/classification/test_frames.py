import pickle

import numpy as np
import pandas as pd
import pytest

from metaopt import InputError, MosesClassifier


def fitted(column, labels):
    frame = pd.DataFrame({"x": column})
    model = pickle.loads(pickle.dumps(MosesClassifier(budget=500).fit(frame, labels)))
    assert model.predict(frame).tolist() == list(labels)
    return model


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize(
    "values", [("aa", "Aa", "AA"), ("NA", None, "-"), ("", None, " "), ("01", "1", "1.0")]
)
def test_values_are_taken_as_given(values, dtype):
    fitted(pd.Series(values * 8, dtype=dtype), list("abc" * 8))


def test_categorical_codes_have_no_order():
    codes = np.arange(120) % 12
    assert fitted(pd.Categorical(codes), codes == 7).formula_ == '"True" if x = 7, else "False"'
    assert ">" not in fitted(pd.Categorical(codes), codes > 9).formula_


def test_an_ordered_categorical_keeps_its_order_and_its_names():
    sizes = ["XS", "S", "M", "L", "XL"]
    column = pd.Categorical(sizes * 6, categories=sizes, ordered=True)
    assert fitted(column, column > "M").formula_ == '"True" if x > M, else "False"'


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_are_compared_as_dates(zone):
    days = pd.Series(pd.date_range("2024-01-01", periods=60, freq="2D", tz=zone))
    model = fitted(days.where(days.index != 3), days.index > 39)
    assert "2024-03-" in model.formula_
    later = pd.DataFrame({"x": pd.date_range("2030-01-01", periods=1, tz=zone)})
    assert model.predict(later).all()


def test_periods_are_dates():
    months = pd.Series(pd.period_range("2020-01", periods=40, freq="M"))
    assert fitted(months, months.index > 29).size_ == 1


@pytest.mark.parametrize(
    "labels", [[np.nan, "a", "b"], pd.Series([None, "a", "b"], dtype="string")]
)
def test_a_missing_label_is_an_error(labels):
    with pytest.raises(InputError, match="every row needs its class"):
        MosesClassifier().fit([[1], [2], [3]], labels)


@pytest.mark.parametrize("cells", [[*range(20), "9 kg"], [*map(str, range(20)), "9 kg"]])
def test_a_bad_cell_is_an_error_when_fitting(cells):
    with pytest.raises(InputError, match="column x of X: '9 kg' is not a number"):
        MosesClassifier().fit(pd.DataFrame({"x": cells}), np.arange(21) > 9)


@pytest.mark.parametrize(("column", "cell"), [(range(20), "9 kg"), (list("ab" * 10), 3.5)])
def test_a_cell_of_another_type_is_an_error_when_predicting(column, cell):
    model = fitted(column, np.array(column) > column[8])
    with pytest.raises(InputError, match=f"column x of X: {cell!r} is not"):
        model.predict(pd.DataFrame({"x": [cell]}))
