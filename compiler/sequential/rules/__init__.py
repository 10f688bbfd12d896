"""The rules by which a sequential core carries out the compiler's operations.

A goal specifies an operation, such as r = x + x for `field.double`. A rule is a sequence of the
core's instructions that may reach a goal, such as `ADD r, x, x`.

A target file says only what each instruction does. From that, and from the file's own `rules` for
longer sequences, this package derives the rules that instruction selection needs. A rule is
plausible if it is right on a few sample inputs, and no rule is used until it is also proved for the
field at hand.

Read `goals.py` first, which says what each operation must compute, and `rule.py`, which says what a
rule is. `book.py` finds the rules for a goal, `claim.py` tests and proves them, and `parsing.py`
reads those of the target file. `conditions.py` joins tests to branches and selections.
"""
