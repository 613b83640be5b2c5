"""The instructions for bit strings. A reading of no position is 0, and so is a pick of none."""

from metaopt.machine.table import Group

on_bits = Group("bits")
