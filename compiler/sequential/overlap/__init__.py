"""Instruction scheduling for cores whose functional units work beside one another.

On such a core, one instruction starts a unit, and a later one stores the unit's result in a slot.
Instruction selection treats the two as one "whole operation". This package takes basic blocks of
whole operations, and gives words in which each is started and later stored, with other work in
between. It runs twice. `reordering.py` chooses the order while registers are still virtual, and
`packing.py` makes the words after allocation.

Read `problem.py` first, and then `search.py`, which both runs use. The search looks words up in the
pipeline automaton of `moves.py`, and stops early at the lower bound of `bounds.py`. It is not
trusted: `audit.py` checks the words.

`docs/targets/controllers.md` describes units, and the bundles, stalls and late fields of cores
under a fixed controller.
"""
