import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt.errors import InputError
from metaopt.native.linking import run_kernel
from metaopt.problems.classes import load_class
from metaopt.solvers.moses import ant_form
from metaopt.solvers.moses.families.trails import Trail
from metaopt.solvers.moses.languages import ant_language, program_text

TURNS = {"right": (1j, 1), "left": (-1j, 1), "reverse": (-1, 2)}
SMALL = "S##.\n...#\n...#\n.#..\n"


def parsed(words):
    """A list of actions and (then, else) pairs. It uses up the words as far as a closing brace."""
    items = []
    while words and (word := words.pop(0)) != "}":
        if word == "if":
            del words[:2]
            then, other = parsed(words), []
            if words[:1] == ["else"]:
                del words[:2]
                other = parsed(words)
            items.append((then, other))
        else:
            items.append(word)
    return items


def walk(text, trail, passes):
    """The cell entered by each move, with the steps spent before it and whether it held food."""
    height, width = trail.food.shape
    food = {complex(column, row) for row, column in np.argwhere(trail.food)}
    cell, heading, spent, moves = complex(*trail.start[::-1]), 1j**trail.heading, 0, []

    def run(items):
        nonlocal cell, heading, spent
        for item in items:
            ahead = complex((cell + heading).real % width, (cell + heading).imag % height)
            if isinstance(item, tuple):
                run(item[0] if ahead in food else item[1])
            elif item == "move":
                moves.append((ahead, spent, ahead in food))
                food.discard(ahead)
                cell, spent = ahead, spent + 1
            else:
                heading, spent = heading * TURNS[item][0], spent + TURNS[item][1]

    run(parsed(text.split()) * passes)
    return moves


def eaten(text, trail):
    return sum(ate for _, spent, ate in walk(text, trail, trail.steps) if spent < trail.steps)


def test_the_santa_fe_trail_is_kozas():
    trail = load_class("ant").examples()[0].problem
    known = (
        "if food { move } else { left if food { move } else { right } right "
        "if food { move } else { left } move }"
    )
    meals = [spent + 1 for _, spent, ate in walk(known, trail, 600) if ate]
    assert (trail.food.sum(), len(meals), meals[-1]) == (89, 89, 405)


@pytest.mark.parametrize("operator", ["hill-climbing", "hboa"])
@pytest.mark.parametrize("budget", [30, 3000])
def test_reported_ants_eat_what_they_are_said_to(operator, budget):
    trail = load_class("ant").examples()[0].problem
    result = metaopt.solve("ant", operator, runs=8, budget=budget, jobs=1)
    assert [89 - eaten(run.solution, trail) for run in result.runs] == [
        run.best for run in result.runs
    ]
    assert result.successes >= (3 if budget > 30 else 0)


def random_tokens(rng, depth):
    tokens = []
    for _ in range(rng.integers(4)):
        if depth and rng.random() < 0.45:
            then, other = random_tokens(rng, depth - 1), random_tokens(rng, depth - 1)
            tokens += [ant_form.IF, *then, ant_form.ELSE, *other, ant_form.END]
        else:
            tokens.append(int(rng.choice([0, 0, 1, 2, 3])))
    return tokens


def test_the_normal_form_takes_the_same_path_in_no_more_steps():
    rng, language = np.random.default_rng(0), ant_language(1)

    def reduced(tokens):
        language.text[: len(tokens)], language.text_length = tokens, len(tokens)
        run_kernel(ant_form.reduce_ant, language)
        return language.program[: language.length].copy()

    for _ in range(1500):
        food = rng.random((6, 7)) < 0.5
        food[0, 0] = False
        trail, tokens = Trail(food), np.array(random_tokens(rng, 3), np.int8)
        normal = reduced(tokens)
        before, after = (walk(program_text(trail, each), trail, 8) for each in (tokens, normal))
        assert [move[0] for move in before] == [move[0] for move in after]
        assert all(new[1] <= old[1] for old, new in zip(before, after, strict=True))
        assert reduced(normal).tolist() == normal.tolist()


@pytest.mark.parametrize(
    "text",
    [
        SMALL,
        "\ufeffMy trail\r\n\r\n" + SMALL.replace("\n", " \r\n") + "\r\n",
        "S # # .\n. . . #\n. . . #\n. # . .\n",
        "4 4\n.##\n   #\n   #\n #\n",
    ],
)
def test_trail_files_as_people_write_them(tmp_path, text):
    (tmp_path / "own.txt").write_bytes(text.encode())
    trail = load_class(tmp_path / "own.txt", "trail").instances[0].problem
    assert np.argwhere(trail.food).tolist() == [[0, 1], [0, 2], [1, 3], [2, 3], [3, 1]]
    assert (trail.food.shape, trail.start, trail.steps) == ((4, 4), (0, 0), 600)


def test_a_users_trail_sets_its_steps_and_heading(cli, tmp_path):
    (tmp_path / "own.trail").write_text("steps 2\n.v.\n.#.\n.#.\n")
    (run,) = cli("solve", "own.trail", "--json").json["runs"]
    assert run["solved"]  # two steps leave none to turn with


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S#.\n.#\n...\n", "line 2: row 2 has 2 cells"),
        ("S#.\n.x.\n", "line 2: 'x' is no cell"),
        ("S#.\n.S.\n", "line 2: a second start"),
        ("S..\n", "no food"),
        ("steps many\nS#\n", "line 1: steps must be"),
    ],
)
def test_damaged_trails_are_named(cli, tmp_path, text, message):
    (tmp_path / "own.trail").write_text(text)
    finished = cli("solve", "own.trail")
    assert finished.code == 2
    assert message in finished.err


@settings(max_examples=200)
@given(st.text("#.S^ \n3x", max_size=24))
def test_any_text_is_a_trail_or_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.trail").write_text(text)
    try:
        assert load_class(path).instances[0].problem.food.sum() >= 1
    except InputError as error:
        assert "any.trail" in str(error)
