"""Assembles and disassembles for a core under a fixed controller."""
