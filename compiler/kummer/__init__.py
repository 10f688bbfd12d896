"""The back end of the Kummer family: from the shared IR to scheduled assembly text.

The machine has one bus, a few pipelined units and no interlocks. It has no calls and no
comparisons, and its one loop ends when the key register is used up. Only the CSWAP unit sees the
key, a bit at a time. So this back end brings a program to straight code around at most one loop,
and then decides in which cycle every transfer happens.

Read `graph.py` first, for the form that all steps work on, and then `backend.py`, which runs them:

1. `versions.py` chooses the formulas and the loop. For each choice, `shaping.py` runs the IR
   passes, and `lowering.py` makes a graph.
2. `dependences.py` turns each section of the graph into a problem for `scheduling/`.
   `candidates.py` has the quick schedulers, and `improving.py` the search and stored schedules.
3. `audit.py` checks the schedule.
4. `layout.py` makes the words, with the prologue and the epilogue of the software-pipelined loop.
5. `linking.py` gives the cells their addresses, and `emission.py` writes the text.

These words are used throughout:

- The *key* is the key register, a shift register of which CSWAP sees one bit, the *current* bit. A
  swap with the mode `advance` makes the next bit current.
- A *round* is one iteration of the loop, and an *epoch* is the time for which one bit is current.
- A *transfer* is a READ of a unit's operands or a WRITE of its results. Both need the bus.
- A *cell* is a virtual register, which the linker maps to a slot of data memory.
- A *cluster* is a data memory with its own arithmetic units. Where there are two, they run the
  same words in lock-step, and a *lane* is the share of the work that one of them does.
- The *grid* is the cycles in which a multiplier can start: the multiples of `cycles.mult_slot`.
"""
