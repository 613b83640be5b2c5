"""Two-population coevolution with DOC, and the test beds of Krawiec (2017)."""

from metaopt.coevolution.density import DensityClassification
from metaopt.coevolution.games import NumbersGame, PrisonersDilemma
from metaopt.coevolution.loop import Coevolution, Game, coevolve

__all__ = [
    "Coevolution",
    "DensityClassification",
    "Game",
    "NumbersGame",
    "PrisonersDilemma",
    "coevolve",
]
