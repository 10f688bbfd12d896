"""Arithmetic in GF(p), GF(2^m) and GF(p^2), for the interpreter, the compiler and the simulators.

An element is a plain integer below the field's size, and a field is a small immutable object with
the operations. The three classes have the same methods. Read `prime.py` first, which is the
shortest.
"""

from .binary import BinaryField, carryless_product
from .prime import PrimeField
from .quadratic import QuadraticField
from .roots import Field, non_square, roots, square_root

__all__ = [
    "BinaryField",
    "Field",
    "PrimeField",
    "QuadraticField",
    "carryless_product",
    "non_square",
    "roots",
    "square_root",
]
