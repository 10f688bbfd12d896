"""GF(p), GF(2^m) and GF(p^2). An element is a plain integer, below the field's size."""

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
