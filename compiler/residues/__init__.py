"""Arithmetic modulo a number that is not the field's.

A residue is an integer in the IR. `choice.py` picks the modulus that gets the target's multiplier,
and there residues are in Montgomery form. `reduction.py` takes integers to residues, and spells
out each `%` that long division cannot do. `serial.py` is the constant-time fallback for a modulus
without a multiplier.
"""
