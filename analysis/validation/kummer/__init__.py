"""Translation validation for the Kummer accelerator.

Read `machine.py` first, which runs the data path on terms. A term gives an element only modulo p,
which is too little to judge wiping. So `taint.py` judges wiping by a taint analysis.
"""
