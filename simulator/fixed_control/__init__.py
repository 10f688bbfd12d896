"""The simulator of a sequential datapath under a fixed controller.

No control depends on data here, so `isa/fixed_control/timeline.py` works out once which word is
issued in which cycle. This package takes that timeline, and carries it out on a job's numbers with
the datapath of `../sequential/`. Read `core.py` first.
"""
