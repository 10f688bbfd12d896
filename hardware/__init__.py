"""Verilog cores that run the ROMs, and their co-simulation.

The Verilog is written from the manual and not from the simulator, so it is an independent check of
what the instructions mean. The Python here takes an image, and gives the files of a core that fits
its target (`design.py`). It can run jobs on that core in lockstep with the simulator (`cosim.py`),
and synthesise it for its area (`synthesis.py`). Each family's `settings.py` turns a target into
macros.

Read `design.py` first.
"""
