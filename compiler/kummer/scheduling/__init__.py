"""Instruction scheduling for the Kummer machine: a start cycle and a unit for each operation.

The schedulers take a `SchedulingProblem`, which is one basic block or one loop body, and give a
`Timetable`. The machine has no interlocks, so the timetable alone keeps operations from colliding
on the bus and in the units. A loop is software pipelined: a round (an iteration) may begin before
the previous one has ended, and the aim is the shortest period (initiation interval). A multiplier
can start only in every fifth cycle, or whatever `cycles.mult_slot` says. Those cycles are its
*grid*.

Read `problem.py` first, and then `placer.py`, which turns an order of operations into cycles.

- `listing.py` chooses the order by list scheduling, and `annealing.py` by simulated annealing.
- `rotation.py` and `closing.py` make a pipelined loop of a round that was scheduled alone.
- `model.py` and `solver.py` do exact modulo scheduling with CP-SAT.
- `search.py` lets the annealer and the solver take turns.
- `bounds.py` and `relaxations.py` give lower bounds.

Nothing here is trusted: `../audit.py` checks every timetable of a graph that reaches a ROM.
"""
