"""Lets the prover take a formula on residues: modulo a prime, they are the elements of a field."""

from ...fields import PrimeField
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.retyping import Retyper
from ...language.subjects import Checked
from ...language.types import FIELD, GROUP, Residue, Type, leaves


def in_its_own_field(routine: t.Routine, geometry: Geometry) -> Checked:
    """The routine over GF(m) if it works modulo one prime m and in no other ring; else as it is."""
    nodes = list(_nodes(routine))
    typed = (node for node in nodes if isinstance(node, t.Expression | t.Parameter))
    types = {leaf for node in typed for _, leaf in leaves(node.type)}
    rings = [type for type in types if type in (FIELD, GROUP) or isinstance(type, Residue)]
    converts = any(
        isinstance(node, t.Apply)
        and node.operator is t.Operator.CONVERT
        and isinstance(node.operands[0].type, Residue)
        for node in nodes
    )
    if len(rings) != 1 or not isinstance(rings[0], Residue) or converts:
        return routine, geometry
    field = PrimeField(rings[0].modulus)
    if not field.is_field():
        return routine, geometry
    return _AsField().routine(routine), geometry.over(field)


def _nodes(routine: t.Routine) -> list[t.Node]:
    """The nodes of a routine and of all that it calls."""
    ports = [*routine.inputs, *routine.outputs, *routine.ghosts]
    nodes = list(t.descendants([ports, routine.requires, routine.ensures, routine.body]))
    callees = {node.routine for node in nodes if isinstance(node, t.Call | t.Lanes)}
    return nodes + [node for callee in callees for node in _nodes(callee)]


class _AsField(Retyper):
    def _simple_type(self, type: Type) -> Type:
        return FIELD if isinstance(type, Residue) else type
