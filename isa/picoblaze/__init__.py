"""The PicoBlaze family: Xilinx's 8-bit controllers KCPSM3 and KCPSM6, and a coprocessor on them.

Read `instructions.py` first, for the controllers' words, and then `meaning.py`, for what those do.
`target.py` describes a controller alone. `coprocessor.py` adds a datapath for GF(2^m), which the
controllers drive by writing the commands of `commands.py` to their ports.
"""
