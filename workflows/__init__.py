"""The work of each command, in a module or folder of its own, between `api` and the tools.

A workflow takes what the user names (files, a target, a ROM's contents), calls the compiler, the
simulator or an analysis in the right order, and returns records. Printing them is `cli`'s job.

Start with `building/`. `running.py` is the smallest workflow on a finished ROM.
"""
