"""Translation validation for the PicoBlaze coprocessor.

`datapath.py` carries out commands on terms, and `controller.py` runs the instructions of a
PicoBlaze that sends them. `machine.py`, to be read first, lets the controllers take turns.
`delays.py` speeds up the loops in which they wait.
"""
