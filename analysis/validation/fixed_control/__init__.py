"""Translation validation for a sequential datapath under a fixed controller.

`machine.py`, to be read first, runs a command's timeline on terms. `host.py` checks that the ports
are where the controller's host expects them.
"""
