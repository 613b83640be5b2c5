"""Between the totals that kernels maximise and the objectives that users see."""


def sign_for(maximise: bool) -> int:
    """The factor that makes an objective one to maximise, and turns it back."""
    return 1 if maximise else -1


def objective_of(total: float, maximise: bool, divisor: int) -> float:
    value = total if maximise else 0 - total  # which, unlike -total, is never -0.0
    return value if divisor == 1 else value / divisor
