"""Translation validation for the sequential cores that target files describe.

Instructions get their meaning from their `does`, and never from the target's rules, which only the
compiler uses. Read `machine.py` first: it adds the program counter and the streams to the slots and
the ALU of `datapath.py`. `words.py` turns an instruction's expressions into terms, with `idioms.py`
for operations that take several instructions. `setup.py` checks the constants that make the ALU
compute in the field.
"""
