"""Arithmetic modulo a number that is not the field's, such as a group order.

Lowering gives operations on residues, which are integers in the IR. These modules leave only those
that the target has instructions for. `choice.py` picks the modulus that gets the target's
multiplier, and there residues are in Montgomery form. `reduction.py` takes integers to residues,
and expands each `%` that long division cannot do. `serial.py` is the constant-time fallback for a
modulus without a multiplier. Read them in that order.
"""
