"""The back end for a core under a fixed controller.

It takes a program for each command, and gives the words of each routine. A formula with a routine's
name is that routine, and a program only calls those in the order of its route. `routes.py` checks
that, `linking.py` gives slots to the values that pass between routines, and `routine.py` compiles
each with the parts of the sequential back end.
"""
