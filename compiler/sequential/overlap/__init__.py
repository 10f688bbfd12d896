"""Instruction scheduling for cores whose units work beside one another.

It takes straight-line code of whole operations, and gives words in which each is started and later
stored. `reordering.py` chooses the order before registers are allocated, and `packing.py` makes the
words afterwards. Both use the search in `search.py`, which is not trusted: `audit.py` checks the
words.
"""
