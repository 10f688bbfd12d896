"""The back end for a sequential datapath under a fixed controller.

Such a controller has no branches. For each command of the host it runs a fixed route of routines,
each at fixed addresses, and only the routines' words can be programmed. So this back end takes a
program for each command, and gives the words of each routine. A formula with a routine's name is
that routine, and a program only calls those, in the order of its route.

The controller may repeat a routine as a loop. It may also have a key register for a secret scalar.
Each round of one routine then takes the key's next bit, and while that bit is 1, certain pairs of
slots trade addresses. That does the conditional swaps of a ladder. `docs/targets/controllers.md`
has an example.

Read `backend.py` first. `lowering.py` keeps the routines as calls, `routes.py` matches a program to
its route, and `ports.py` matches its ports to the host's. `linking.py` gives slots to the values
that pass between routines, `wrapping.py` makes each routine an entry with pinned ports, and
`routine.py` compiles it with the parts of the sequential back end.
"""
