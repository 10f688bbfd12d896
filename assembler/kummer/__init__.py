"""The assembler and the disassembler of the Kummer family.

Read `assembly.py` first. `places.py` has the clusters' data memories and the key register.
"""
