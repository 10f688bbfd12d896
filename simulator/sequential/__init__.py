"""The simulator of described cores. It knows no instruction: each does what its `does` says."""
