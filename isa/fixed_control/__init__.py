"""A sequential core without branches, under an outer controller that is fixed in its RTL.

The host gives a command, and the controller runs that command's route: routines at fixed addresses,
some of them repeated for the bits of a key. A word may be a bundle of several starts and stores, as
in a VLIW machine.

Read `target.py` first, which adds the routines, the commands and the key to a sequential target.
`bundles.py` says how one word is issued, and `timeline.py` unfolds a whole command.
"""
