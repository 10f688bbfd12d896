"""What field operations cost on a described core, for the formula search."""

from collections.abc import Callable

from ..formulas.task import Prices
from .rules.book import RuleBook
from .rules.rule import Rule

USUAL_RATIO = 4
"""How many additions a product is taken to cost, in code that must be the same for any curve."""
_SHARE_OF_TIME = 0.1
"""In prices that count words, the cycles of one product count as this fraction of a word, so that
the faster of two equally short formulas wins."""


def prices_of(
    rule_for: Callable[[str], Rule | None],
    book: RuleBook,
    is_generic: bool,
    constants: tuple[int, ...] | None,
    in_words: bool,
) -> Prices:
    """The price of each field operation: that of the rule which the tiler would take.

    Prices are in words if `in_words`, and else in cycles. Code that `is_generic` serves several
    curves, and gets prices that are the same in every field. `constants` are the only field
    elements that the search may use, or None if it may use any.
    """
    product = rule_for("field.mul")
    slowest = book.cost(product) if product else 1

    def price(name: str, otherwise: float) -> float:
        """The price of the operation's own rule, unless doing it `otherwise` is cheaper."""
        rule = rule_for(f"field.{name}")
        if rule is None:
            return otherwise
        if in_words:
            return min(otherwise, len(rule.steps) + _SHARE_OF_TIME * book.cost(rule) / slowest)
        return min(otherwise, book.cost(rule))

    # What the core lacks is so dear that the search does without it.
    add, subtract, multiply = (price(name, 1e6) for name in ("add", "sub", "mul"))
    if is_generic:
        add, multiply = (1, 1 + _SHARE_OF_TIME) if in_words else (1, USUAL_RATIO)
        return Prices(add, add, multiply, multiply)

    def saving(name: str, apart: float) -> float:
        return apart - price(name, apart)

    return Prices(
        add=(add + subtract) / 2,
        double=price("double", add),
        multiply=multiply,
        square=price("square", multiply),
        fused=(
            saving("muladd", multiply + add),
            saving("mulsub", multiply + subtract),
            saving("submul", multiply + subtract),
        ),
        fused_factor=saving("addmul", add + multiply),
        hides_sums=not in_words and bool(product and _uses_unit(product)),
        constants=constants,
    )


def _uses_unit(rule: Rule) -> bool:
    """Whether a rule runs on a functional unit, beside which other work can go on."""
    return any(step.opcode and step.opcode.pairs for step in rule.steps)
