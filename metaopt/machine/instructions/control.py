"""Instructions that steer the program, and the readings that every solver has."""

from metaopt.core.state import Context
from metaopt.machine.table import Frame, Trait, on_anything
from metaopt.native.random import uniform


@on_anything("Nop", "", Trait.PUBLISHED)
def do_nothing(context: Context, frame: Frame) -> float:
    """Nothing."""
    return 0.0


@on_anything("Stp", "", Trait.PUBLISHED | Trait.STOPS)
def stop(context: Context, frame: Frame) -> float:
    """End the call."""
    return 0.0


@on_anything("If", "iik", Trait.PUBLISHED | Trait.SKIPS)
def is_greater(context: Context, frame: Frame, left: float, right: float) -> float:
    """Skip k lines when a > b."""
    return left > right


@on_anything("IfRand", "%k", Trait.PUBLISHED | Trait.SKIPS)
def is_unlucky(context: Context, frame: Frame, percent: float) -> float:
    """Run the next k lines with a chance of a percent, and otherwise skip them."""
    return percent < 100.0 * uniform(frame)


@on_anything("Rpt", "ck", Trait.PUBLISHED | Trait.LOOPS)
def repeat(context: Context, frame: Frame, count: float) -> float:
    """Run the next k lines as many times as the count a."""
    return count


@on_anything("Loop", "ik", Trait.LOOPS)
def whole(context: Context, frame: Frame, count: float) -> float:
    """Run the next k lines floor(|a|) times, or not at all if a is NaN or 2^31 and more."""
    return abs(count) if abs(count) < 2.0**31 else 0.0


@on_anything("Progress", "ow")
def read_progress(context: Context, frame: Frame) -> float:
    """a = the share of the run's budget that is spent."""
    return context.progress


@on_anything("Size", "ow")
def read_size(context: Context, frame: Frame) -> float:
    """a = n, the number of positions."""
    return context.size
