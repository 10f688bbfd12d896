"""What each kind of formula reads, writes and promises."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PointOperation:
    """The points and the contract of one kind of formula.

    Each point has a name in the language, and an index in the database: `P.X` is X1 where P has the
    index 1.
    """

    inputs: dict[str, int]
    outputs: dict[str, int]
    ensures: tuple[str, ...]
    requires: tuple[str, ...] = ()


_ONE, _DIFFERENTIAL = {"P": 1}, {"P": 2, "Q": 3, "D": 1}

OPERATIONS = {
    "addition": PointOperation({"P": 1, "Q": 2}, {"R": 3}, ("R == P + Q",)),
    "doubling": PointOperation(_ONE, {"R": 3}, ("R == 2*P",)),
    "tripling": PointOperation(_ONE, {"R": 3}, ("R == 3*P",)),
    "negation": PointOperation(_ONE, {"R": 3}, ("R == -P",)),
    "scaling": PointOperation(_ONE, {"R": 3}, ("R == P",)),
    "diffadd": PointOperation(_DIFFERENTIAL, {"R": 5}, ("R == P + Q",), ("D == Q - P",)),
    "ladder": PointOperation(
        _DIFFERENTIAL, {"R": 4, "S": 5}, ("R == 2*P", "S == P + Q"), ("D == Q - P",)
    ),
}
