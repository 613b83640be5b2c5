"""Scoring a solution straight from an instance file's text, with none of the product's code.

Each function gives the objective, or None if the solution is infeasible.
"""

from fractions import Fraction
from itertools import islice


def _dot(values, bits):
    return sum(value for value, bit in zip(values, bits, strict=True) if bit)


def _numbers(text):
    return (int(word) if word.lstrip("-").isdigit() else Fraction(word) for word in text.split())


def knapsack(text, bits, index=0):
    if "-----" in text:
        lines = text.split("-----")[index].split()
        items = [[int(cell) for cell in line.split(",")[1:3]] for line in lines if "," in line]
        capacity = int(lines[lines.index("c") + 1])
    else:
        size, *rest = _numbers(text)
        if len(text.strip().splitlines()[1].split()) == 3:
            items, capacity = [rest[at + 1 : at + 3] for at in range(0, 3 * size, 3)], rest[-1]
        else:
            items, capacity = [rest[at : at + 2] for at in range(1, 2 * size, 2)], rest[0]
    profits, weights = zip(*items, strict=True)
    return _dot(profits, bits) if _dot(weights, bits) <= capacity else None


def multiknapsack(text, bits, index=0):
    numbers = _numbers(text)
    next(numbers)
    for _ in range(index + 1):
        size, rows, _ = islice(numbers, 3)
        profits, *weights = [list(islice(numbers, size)) for _ in range(rows + 1)]
        capacities = list(islice(numbers, rows))
    fits = all(_dot(row, bits) <= room for row, room in zip(weights, capacities, strict=True))
    return _dot(profits, bits) if fits else None


def maxsat(text, bits, index=0):
    cost, weighted, top = 0, True, None
    for words in map(str.split, text.split("\n%")[0].splitlines()):
        if words[:1] == ["p"]:
            weighted, top = words[1] == "wcnf", int(words[4]) if len(words) > 4 else None
        elif words and words[0][0] != "c":
            weight = words.pop(0) if weighted else "1"
            if not any(bits[abs(int(word)) - 1] == (int(word) > 0) for word in words[:-1]):
                if weight == "h" or (top and int(weight) >= top):
                    return None
                cost += int(weight)
    return cost


def _triples(text, index):
    numbers = _numbers(text)
    if len(text.split("\n")[0].split()) == 1:
        next(numbers)
    for _ in range(index + 1):
        _, count = islice(numbers, 2)
        triples = [list(islice(numbers, 3)) for _ in range(count)]
    return triples


def maxcut(text, bits, index=0):
    return sum(weight for i, j, weight in _triples(text, index) if bits[i - 1] != bits[j - 1])


def qubo(text, bits, index=0):
    return sum(q * (1 + (i != j)) * bits[i - 1] * bits[j - 1] for i, j, q in _triples(text, index))


def setcover(text, bits, index=0):
    numbers = _numbers(text)
    rows, size = islice(numbers, 2)
    costs = list(islice(numbers, size))
    covers = [[bits[at - 1] for at in islice(numbers, next(numbers))] for _ in range(rows)]
    return _dot(costs, bits) if all(map(any, covers)) else None
