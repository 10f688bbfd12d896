"""A core that runs one instruction at a time, and whose instruction set is data.

This folder takes the tables of a target file, in which each instruction says what it `does` in a
few statements, and gives a checked `SequentialTarget`. The statements become expressions, which are
the one definition that the assembler, the simulator, the compiler and the validator work from.

Read `tables.py` and `target.py` first. `meaning.py` turns `does` into the expressions of
`expressions.py`, and `words.py` encodes the instructions. `alu.py` has the field arithmetic that
`does` may call, and `pipeline.py` the timing of functional units.

A *start* is an instruction that starts a functional unit, and a *store* is one that saves a unit's
result in a slot. docs/targets/files.md describes the keys of the target file.
"""
