"""The sequential engine's view of a core: all that its description says, checked and ready to use.

`target.py` takes the tables of a target file. `meaning.py` turns each instruction's `does` into
expressions, which are the one definition that the assembler, the simulator, the compiler and the
validator work from. `alu.py` has the field arithmetic that `does` may call.
"""
