"""Tests a target's description against the user's real core.

The assembler, the simulator and the validator all derive from the description, so only the core
itself can show that the description is wrong. `stimulus.py` takes a description and writes test
programs. `traces.py` takes the trace that the core's test bench printed for one of them, and finds
the first instruction at which it differs from the simulator.

Read `stimulus.py` first.
"""
