"""Simulates power traces, and tests them for leakage of the secret inputs.

A campaign takes a ROM, a job and a leakage model (`models.py`: Hamming weight or Hamming distance,
of data or of addresses). It gives one trace for each run, with a sample for each instruction. Half
the runs have a fixed job, and half a random one. Welch's t-test (`welch.py`) then shows the samples
at which the two groups differ. That is the fixed-against-random test of TVLA.

Read `campaign.py` first.
"""
