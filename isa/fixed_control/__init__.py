"""A sequential core without branches, under an outer controller that is fixed in its RTL.

The host gives a command, and the controller runs that command's *route*: a list of routines at
fixed addresses. A routine may be repeated, and each repetition (a *round*) may take one bit of a
key.

A *start* is an instruction that starts a functional unit, and a *store* is one that saves a unit's
result. A word may be a *bundle* of several starts and stores, as in a VLIW machine.

Read `target.py` first, which adds the routines, the commands and the key to a sequential target.
`bundles.py` says how one word is issued, and `timeline.py` lists the words that a whole command
runs, with their cycles. docs/targets/controllers.md describes the keys of the target file.
"""
