"""How often the t-test finds a leak that is not there."""

from .harness import exact

TRACES = 200


@exact
def false_alarms() -> str:
    """Welch's t has from n - 1 to 2n - 2 degrees of freedom, for two groups of n."""
    from mpmath import betainc
    from ucurve.analysis.leakage.welch import THRESHOLD

    def one_in(freedom: int) -> float:
        limit = freedom / (freedom + THRESHOLD**2)
        return 1 / float(betainc(freedom / 2, 1 / 2, 0, limit, regularized=True))

    return " to ".join(f"{round(one_in(n), -4):,.0f}" for n in (TRACES // 2 - 1, TRACES - 2))
