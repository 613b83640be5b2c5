"""Instructions that steer the program."""

from metaopt.machine.instructions.table import Frame, Trait, on_anything, on_bits
from metaopt.native.random import uniform
from metaopt.search.state import Search


@on_anything("Nop", "", "pass", Trait.PUBLISHED, steps=0)
def do_nothing(search: Search, frame: Frame) -> float:
    """Nothing."""
    return 0.0


@on_anything("Stp", "", "return", Trait.PUBLISHED | Trait.STOPS, steps=0)
def stop(search: Search, frame: Frame) -> float:
    """End the call."""
    return 0.0


@on_anything("If", "iik", "{a} > {b}", Trait.PUBLISHED | Trait.SKIPS, steps=4)
def is_greater(search: Search, frame: Frame, left: float, right: float) -> float:
    """Skip k lines when a > b."""
    return 1.0 if left > right else 0.0


@on_anything("IfRand", "%k", "{a} < 100 * rng.random()", Trait.PUBLISHED | Trait.SKIPS, steps=6)
def is_unlucky(search: Search, frame: Frame, percent: float) -> float:
    """Run the next k lines with a chance of a percent, and otherwise skip them."""
    return 1.0 if percent < 100.0 * uniform(frame) else 0.0


@on_anything("Rpt", "ck", "{a}", Trait.PUBLISHED | Trait.LOOPS)
def repeat(search: Search, frame: Frame, count: float) -> float:
    """Run the next k lines as many times as the count a."""
    return count


@on_anything("Loop", "ik", "whole({a})", Trait.LOOPS, steps=4)
def loop(search: Search, frame: Frame, count: float) -> float:
    """Run the next k lines floor(|a|) times, or not at all if a is NaN or 2^31 and more."""
    return abs(count) if abs(count) < 2.0**31 else 0.0


@on_bits("While", "ck", "{a}", Trait.LOOPS | Trait.GUARDED, steps=4, needs="slack")
def repeat_while_infeasible(search: Search, frame: Frame, count: float) -> float:
    """Run the next k lines while the child is infeasible, at most as many times as the count a."""
    return count
