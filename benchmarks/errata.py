"""Table I of Wei et al., worked out again from the paper's own costs."""

from .harness import exact
from .harness.papers import PAPERS, FieldKind
from .protected import SQUARE

WEI = PAPERS.dual_field
CODES_A_BIT = 5 / 9
"""The mean length of the Protected NAF recoding."""
SHARE_OF_00 = 1 / 5
SCALE = 3 + SQUARE


def cost(formula: str, field: FieldKind) -> float:
    products, squares = WEI.products_and_squares[formula][field]
    return products + SQUARE * squares


@exact
def co_z_printed() -> str:
    return " and ".join(f"{n:g}" for n in WEI.methods["coz_protected_naf"].products_a_bit.values())


@exact
def co_z_scaled() -> str:
    """A code takes DBL, SCALE and ZADD; then DBL if it is 00, and else ZADD."""

    def a_code(field: FieldKind) -> float:
        doublings, additions = 1 + SHARE_OF_00, 2 - SHARE_OF_00
        return doublings * cost("DBL", field) + SCALE + additions * cost("ZADD", field)

    return f"{CODES_A_BIT * a_code('prime'):.2f} and {CODES_A_BIT * a_code('binary'):.2f}"


@exact
def naf_printed() -> str:
    return f"{WEI.methods['protected_naf'].products_a_bit['binary']:g}"


@exact
def naf_weighted() -> str:
    return f"{CODES_A_BIT * (2 * cost('DBL', 'binary') + cost('ADD', 'binary')):.2f}"
