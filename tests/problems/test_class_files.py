from hypothesis import given
from hypothesis import strategies as st

import metaopt
from metaopt import catalogue

NAMES = ["knapsack", "random-circuit", "malcev-a2", "parity-3"]
TEXTS = [catalogue.class_files()[name].read_text("utf-8") for name in NAMES]
PIECES = [
    '"',
    "[",
    "]",
    "=",
    "\n",
    "-1",
    "1e99",
    "true",
    "{}",
    "[1]",
    '"x"',
    "\n[push]\n",
    "\n[ga]\n",
]
KEYS = [
    "problem",
    "solver",
    "budget",
    "instances",
    "test",
    "target",
    "operator",
    "published",
    "size",
]
VALUES = ["0", "2.5", '"push"', '"table"', '"."', "[]", "{ a = 1 }", "true", '"cases"']
LINES = st.builds("\n{} = {}\n".format, st.sampled_from(KEYS), st.sampled_from(VALUES))


@given(st.sampled_from(TEXTS), st.data(), st.sampled_from(PIECES) | LINES)
def test_a_damaged_class_file_gives_a_result_or_a_message(tmp_path, text, data, added):
    ends = [at for at, char in enumerate(text) if char in "\n="]
    at, lost = data.draw(st.sampled_from(ends)), data.draw(st.sampled_from([0, 0, 0, 1, 6]))
    (tmp_path / "class.toml").write_text(text[:at] + added + text[at + lost :])
    try:
        assert metaopt.solve(tmp_path / "class.toml", budget=20, jobs=1).runs
    except metaopt.InputError as error:
        assert str(error)


def test_a_bad_default_is_located(cli, tmp_path):
    (tmp_path / "c.toml").write_text('problem = "algebra"\n[push]\nsurvival = 0.1\npopulaton = 3\n')
    assert "c.toml, line 4: unknown parameter 'populaton'" in cli("solve", "c.toml").err
