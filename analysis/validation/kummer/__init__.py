"""Translation validation for the Kummer accelerator.

`machine.py`, to be read first, runs its data path on terms. Those know an element only modulo p,
which is too little to judge wiping, so `taint.py` does that.
"""
