"""The assembler and the disassembler of a core under a fixed controller.

They build on the sequential ones, and add bundles, routines at fixed addresses, and the key
register. Read `assembly.py` first.
"""
