"""`run`: apply a saved program or formula to new inputs."""

import logging
from importlib import import_module
from pathlib import Path

from metaopt.errors import located, unknown
from metaopt.files import GivenPath
from metaopt.models import Answers, read_model
from metaopt.parameters import Values, checked
from metaopt.problems.documents import Document

# Each has `READ_SETTINGS` and a function `apply_model(content, source, inputs) -> Answers`.
_HOMES = {
    "regression": "metaopt.solvers.push.regression.saving",
    "program": "metaopt.solvers.push.saving",
    "classifier": "metaopt.classification.saving",
}


def run(
    model: GivenPath,
    inputs: GivenPath,
    *,
    settings: Values | None = None,
) -> Answers:
    """`model` is a file from `solve(save=...)`, and `inputs` a table like the one it came from.

    `settings` decide how to read a table that is ambiguous.
    """
    content = read_model(Path(model))
    if content["kind"] not in _HOMES:
        raise located(model, None, unknown("kind", content["kind"], _HOMES))
    home = import_module(_HOMES[content["kind"]])
    document = Document(Path(inputs), settings=checked(home.READ_SETTINGS, settings or {}))
    answers: Answers = home.apply_model(content, Path(model), document)
    if answers.accuracy is not None:
        logging.getLogger("metaopt").info(f"Right on {answers.accuracy:.2%} of the rows.")
    if answers.rmse is not None:
        logging.getLogger("metaopt").info(f"The RMSE is {answers.rmse:.6g}.")
    return answers
