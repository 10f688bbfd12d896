"""The assembler and the disassembler of sequential cores, whose instructions a target file gives.

Read `assembly.py` first. `slots.py` places variables and literals in banks that the bank rule
allows.
"""
