"""The simple variation programs that training screens for its first population."""

from metaopt.operator_file import Operator


def all_sketches() -> list[Operator]:
    return []
