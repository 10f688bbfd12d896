"""The rules by which a sequential core carries out the compiler's operations.

A target file says only what each instruction does. From that, and from the file's own `rules` for
longer sequences, this package derives the patterns that instruction selection needs. Samples pick
the likely rules, and no rule is used until it is proved for the field at hand.

Read `goals.py` first, which says what each operation must compute, and `rule.py`, which says what
a rule is. `book.py` finds the rules for a goal, `claim.py` tests and proves them, and `parsing.py`
reads those of the target file. `conditions.py` joins tests to branches and selections.
"""
