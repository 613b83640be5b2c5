"""The simple programs that training screens for its first population.

Most draw some untried moves, score each by a few readings, and make the best.
"""

from collections.abc import Iterator
from itertools import combinations, product

from metaopt.operator_file import Operator
from metaopt.parameters import Parameter
from metaopt.solvers.moses.knobs import FEATURES
from metaopt.solvers.sketching import best_of, block, sketch

_CONSTANTS = (
    Parameter("draws", 12, search=(2, 96)),
    Parameter("pairs", 20.0, search=(1, 100)),
    Parameter("retry", -1.0, search=(-4, 0.5)),
    Parameter("site", 1.0, search=(0.05, 10)),
    Parameter("part", 1.0, search=(0.05, 10)),
    Parameter("kind", 1.0, search=(0.05, 10)),
    Parameter("move", 1.0, search=(0.05, 10)),
    Parameter("more", 0.3, search=(0.01, 3)),
    Parameter("less", -0.3, search=(-2, 0)),
)
_RECORDS = (
    "Tried {} 0 retry",
    "SiteRecord {} 0 site",
    "PartRecord {} 0 part",
    "KindRecord {} 0 kind",
    "MoveRecord {} 0 move",
)


def _choose(*readings: str) -> list[str]:
    first, *rest = readings
    added = [line for reading in rest for line in (reading.format(2), "Add 1 1 2")]
    return best_of("PickFresh 0", [first.format(1), *added])


def _programs() -> Iterator[list[str]]:
    for count in (1, 2, 3, len(_RECORDS)):
        for readings in combinations(_RECORDS, count):
            yield _choose(*readings)
    for feature, weight in product(FEATURES, ("more", "less")):
        reading = f"Feature {{}} 0 {feature} {weight}"
        yield _choose(reading)
        yield _choose(reading, *_RECORDS)
    yield ["PickFresh 0", "Flip 0", *block("IfRand pairs", ["PickBeside 0 0", "Flip 0"])]
    yield [*_choose(*_RECORDS), *block("IfRand pairs", _choose("Hint {} 0"))]


def all_sketches() -> list[Operator]:
    return [sketch("sketch", lines, _CONSTANTS) for lines in _programs()]
