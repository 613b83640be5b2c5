"""The instructions for assignments. A register holds a value plus 1, so 0 is no value."""

from metaopt.machine.table import Group

on_assignments = Group("assignments")
