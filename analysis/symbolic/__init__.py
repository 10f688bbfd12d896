"""Symbolic values, and a prover that shows two of them equal under a path condition.

Translation validation runs a ROM and its source on unknown inputs, and must then compare the
results. This folder has the values of those runs, and knows nothing of ROMs or sources. A value is
an integer or a hash-consed term in a normal form, so most equal values are the same object. The
prover settles the rest. It is sound and incomplete: a "no" means only that it found no proof.

Read `terms.py` first. `logic.py`, `arithmetic.py` and `algebra.py` build the terms, each on top of
the one before. `prover.py` compares them, with the help of `sampling.py`, `expansion.py` and
`integers.py`. `remainders.py` and `serial.py` recognise arithmetic that a ROM does in many small
steps.
"""
