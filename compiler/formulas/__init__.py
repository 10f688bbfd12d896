"""The formula search: looks for cheaper arithmetic with the same values, by a machine's prices.

`optimiser.py` is the pass. It takes the regions of the IR (`regions.py`) that no protection depends
on (`protection.py`), and asks `annealing.py` for a cheaper circuit for each. That search is not
trusted: `identity.py` checks what it returns before `replacement.py` puts it into the IR.
"""
