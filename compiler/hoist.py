"""Loop-invariant code motion: moves work that no round changes out of its loop.

A hoisted result takes a slot for the whole loop, so the plan decides for each loop.
"""

from .ir import LOOPS, Block, Function, Op, Value
from .naming import without
from .plan import Plan


def hoist_invariants(main: Function, plan: Plan) -> Function:
    """Hoists from each loop that the plan agrees to. Changes `main` in place, and gives it."""
    for function in main.with_callees():
        _hoist(function.body, plan)
    return main


def _hoist(block: Block, plan: Plan) -> None:
    ops: list[Op] = []
    for op in block.ops:
        for region in op.regions:
            _hoist(region, plan)
        invariant = _invariant(op.regions[0]) if op.kind in LOOPS else []
        question = ("hoist", op.span)
        if invariant and plan.choose(question, (True, False), plain=False, fast=True, small=True):
            ops += invariant
            (body,) = op.regions
            body.ops, body.notes = without(body, set(invariant).__contains__)
            _drop_notes_on_the_body(invariant, body)
        ops.append(op)
    block.ops = ops


def _drop_notes_on_the_body(hoisted: list[Op], body: Block) -> None:
    """Removes the debug notes, within hoisted regions, that name values left behind in the body."""
    left_behind = {*body.params, *(result for op in body.ops for result in op.results)}
    inner_ops = list(Block([], hoisted, []).walk())
    regions = [region for op in inner_ops for region in op.regions]
    for holder in (*inner_ops, *regions):
        holder.notes = tuple(note for note in holder.notes if note.operand not in left_behind)


def _invariant(body: Block) -> list[Op]:
    """The operations of a loop's body that give the same in every round, and can run before it."""
    varying: set[Value] = set(body.params)
    invariant: list[Op] = []
    for op in body.ops:
        if op.has_effect:
            break  # what follows a `reject` may rely on it
        if varying.isdisjoint(op.reads()):
            invariant.append(op)
        else:
            varying.update(op.results)
    return invariant
