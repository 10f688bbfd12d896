"""How often the t-test finds a leak that is not there."""

from .harness import exact, options

TRACES, SAMPLES, TRIES = 200, 50_000, 40


@exact
def false_alarms() -> str:
    """Count the leaks found in Gaussian noise, which is all that varies in a leak-free trace."""
    import numpy
    from ucurve.analysis.leakage.welch import THRESHOLD, assess

    tries = 1 if options.quick else TRIES
    single = both = 0
    for seed in range(tries):
        random = numpy.random.default_rng(seed)
        rows = (random.standard_normal(SAMPLES, numpy.float32) for _ in range(TRACES))
        tests = assess(rows, TRACES, SAMPLES)
        single += int(numpy.abs(tests.t).max() > THRESHOLD)
        both += int(tests.confirmed.max() > THRESHOLD)
    return (
        f"in {tries} sets of {TRACES} traces of {SAMPLES:,} samples of pure noise, one test over "
        f"all traces found a leak in {single}, and the two halves in {both}"
    )
