"""The random genes of a language, in the proportions that the parameters ask for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.parameters import Values
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.spelling import BY_OPCODE
from metaopt.solvers.push.walk import (
    CLOSE,
    KINDS,
    MOST_ARGUMENTS,
    OPCODE_MASK,
    OPEN,
    SOURCES,
    URN,
    Kind,
)
from metaopt.solvers.push.words import EXEC, TYPES, item

_TAGS = {Kind.TAGGING: "tagging_rate", Kind.TAGGED: "tagged_rate"}
_ENTRIES = {Kind.TAGGING: ("entry_share", "tag_exec"), Kind.TAGGED: ("entry_calls", "tagged")}


class _Generator(NamedTuple):
    kind: Kind
    genes: Sequence[int]
    weight: float = 1.0  # within its kind
    tag_limit: int = 0


def _generators(setup: Setup, values: Values) -> Iterator[_Generator]:
    language = setup.language
    ports = list(language.ports.values())
    by_kind: dict[Kind, list[int]] = {kind: [] for kind in Kind}
    by_kind[Kind.INPUT], by_kind[Kind.OUTPUT] = (
        ports[: len(language.inputs)],
        ports[len(language.inputs) :],
    )
    for name in language.instructions:
        by_kind[INSTRUCTIONS[name].kind].append(INSTRUCTIONS[name].opcode)
    if values["genome"] == "nested":
        by_kind[Kind.BRACKET] = [OPEN, CLOSE]
    elif any(INSTRUCTIONS[name].blocks for name in language.instructions):
        by_kind[Kind.BRACKET] = [CLOSE]
    yield from (_Generator(Kind.CONSTANT, pool) for pool in setup.constants)
    for kind, genes in by_kind.items():
        entries = values[_ENTRIES[kind][0]] if kind in _ENTRIES and language.entry_tags else 0
        if entries:
            opcode = INSTRUCTIONS[_ENTRIES[kind][1]].opcode
            yield _Generator(kind, [item(opcode, tag) for tag in language.entry_tags], entries)
        if genes:
            yield _Generator(kind, genes, 1 - entries, values["tag_limit"] if kind in _TAGS else 0)


def _shares(kinds: set[Kind], values: Values) -> dict[Kind, float]:
    """Tags take their rates. The other kinds divide the rest by their weights."""
    rates = {kind: values[_TAGS[kind]] for kind in kinds if kind in _TAGS}
    weights = {kind: values[f"{kind.name.lower()}_weight"] for kind in kinds - rates.keys()}
    if not any(weight for kind, weight in weights.items() if kind != Kind.BRACKET):
        weights = dict.fromkeys(weights, 1.0)
    scale = max(1 - sum(rates.values()), 0.01) / sum(weights.values())
    return rates | {kind: weight * scale for kind, weight in weights.items()}


@cache
def _by_opcode(genome: str) -> dict[str, Any]:
    kinds, opens, arities, gains = np.zeros((4, OPCODE_MASK + 1), np.int8)
    argument_types = np.zeros((OPCODE_MASK + 1, MOST_ARGUMENTS), np.int8)
    kinds[[OPEN, CLOSE]], opens[OPEN] = Kind.BRACKET, 1
    for each in INSTRUCTIONS.values():
        kinds[each.opcode], opens[each.opcode] = each.kind, each.blocks * (genome == "plushy")
        types = [stack for stack in each.takes if stack != EXEC]
        taken = arities[each.opcode] = len(types)
        argument_types[each.opcode, :taken] = types
        if each.kind == Kind.SHUFFLE:
            gains[each.opcode] = bool(taken) * (
                each.name.endswith("_dup") - each.name.endswith("_pop")
            )
        else:
            gains[each.opcode] = (each.gives not in (None, EXEC)) - taken
    tables = {"kinds": kinds, "opens": opens, "arities": arities, "gains": gains}
    return tables | {"argument_types": argument_types.ravel()}


def _sources(generators: Sequence[_Generator], weights: Float64s) -> Int64s:
    """For each type, two urns of genes that give it: inputs and constants, then instructions.

    A type that has genes of only one sort has them in both.
    """
    found = defaultdict(list)
    for generator, weight in zip(generators, weights, strict=True):
        if generator.kind <= Kind.OPERATOR and weight:
            for gene in generator.genes:
                key = BY_OPCODE[gene & OPCODE_MASK].gives, generator.kind == Kind.OPERATOR
                found[key].append((gene, weight / len(generator.genes)))
    urns = np.zeros((len(TYPES), 2, SOURCES), np.int64)
    for stack, is_computed in product({stack for stack, _ in found} - {None}, (False, True)):
        pairs = found.get((stack, is_computed)) or found[stack, not is_computed]
        genes, shares = zip(*pairs, strict=True)
        places = (np.arange(SOURCES) + 0.5) / SOURCES * sum(shares)
        urns[stack, int(is_computed)] = np.array(genes)[np.searchsorted(np.cumsum(shares), places)]
    return urns.ravel()


def gene_fields(setup: Setup, values: Values) -> dict[str, Any]:
    """The fields of a Walk that describe its genes."""
    generators = sorted(_generators(setup, values), key=lambda each: each.kind)
    kinds = np.array([each.kind for each in generators])
    weights = np.array([each.weight for each in generators], float)
    shares = _shares({each.kind for each in generators}, values)
    weights *= [shares[each.kind] / weights[kinds == each.kind].sum() for each in generators]
    urn = np.repeat(np.arange(len(generators)), np.ceil(weights * URN).astype(int))
    counts = [len(each.genes) for each in generators]
    return _by_opcode(values["genome"]) | {
        "urn": urn,
        "sources": _sources(generators, weights),
        "usual_tag_use": np.isin(kinds[urn], list(_TAGS)).mean(),
        "tag_use": -1.0,
        "pressure": 1.0,
        "alternation_now": values["alternation_rate"],
        "kind_starts": np.searchsorted(kinds[urn], np.arange(KINDS + 1)),
        "first_genes": np.cumsum([0, *counts]),
        "gene_counts": counts,
        "tag_limits": [each.tag_limit for each in generators],
        "genes": [gene for each in generators for gene in each.genes],
    }
