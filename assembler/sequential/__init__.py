"""The assembler and the disassembler of sequential cores, whose instructions a target file gives.

Read `assembly.py` first. `slots.py` places variables and literals. It follows the target's *bank
rule*, which says in which combinations of banks an instruction's operands may lie.
"""
