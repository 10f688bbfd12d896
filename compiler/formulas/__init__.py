"""The formula search: takes field arithmetic, and gives cheaper arithmetic with the same values.

Published formulas are tuned to count products, but a machine has its own prices for sums, squares
and fused operations. This superoptimiser searches by those prices, with simulated annealing.

Read `optimiser.py` first, which is the pass. It takes the regions of the IR (`regions.py`) that no
protection depends on (`protection.py`), and asks `annealing.py` for a cheaper circuit for each
(`task.py`). The search works on the form in `graph.py`, by the moves in `refactoring.py`,
`resubstitution.py` and `rescaling.py`. It is not trusted: `identity.py` checks what it returns
before `replacement.py` puts it into the IR.

The search is seeded, so any change to the order or the number of its random draws changes ROMs.

These words recur throughout the folder:

- A *gate* is one sum, difference or product. The *written* circuit is the one before the search.
- A value's *fingerprint* is its value for one random choice of the inputs (`fingerprints.py`).
- A value's *key* is its fingerprint up to sign, so x and -x have the same key (`graph.py`).
- A *freedom* is a group of outputs that may be multiplied by a common constant (`task.py`).
"""
