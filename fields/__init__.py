"""GF(p) and GF(2^m). An element is a plain integer: a residue, or a polynomial's bit pattern."""

from .binary import BinaryField, carryless_product
from .prime import PrimeField
from .roots import Field, roots, square_root

__all__ = ["BinaryField", "Field", "PrimeField", "carryless_product", "roots", "square_root"]
