"""The instructions for permutations. A position is an item, wherever it stands."""

from metaopt.machine.table import Group

on_permutations = Group("permutations")
