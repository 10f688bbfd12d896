"""The simulators of the PicoBlaze family: a controller alone, and controllers with a datapath.

Both take an image and run jobs on it. Read `controller.py` first. It has a PicoBlaze's state, and
runs the Python functions that `blocks.py` generates from the instructions.

- `core.py` runs a controller alone, with its ports, a `Peripheral` and interrupts.
- `coprocessor.py` runs a coprocessor, whose controllers take turns (`interleaving.py`) to give
  commands to a datapath (`datapath.py`). `replay.py` makes that quick, and `survey.py` finds what
  holds for every run. Both run the controllers on unknown inputs (`unknowns.py`).
- `system.py` models a host with several coprocessors on one bus.
"""
