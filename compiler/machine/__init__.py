"""The machine IR, and what every back end that allocates registers does with it.

Selection gives instructions on virtual registers, still nested as the source was (`code.py`).
`liveness.py` finds which registers interfere, `colouring.py` gives them places, and `audit.py`
checks the result on its own. `wiping.py` says which places an entry must clear.
"""
