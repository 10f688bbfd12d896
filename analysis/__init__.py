"""Evidence about programs and ROMs: proofs, translation validation and campaigns.

Nothing here imports the compiler, so a fault of the compiler cannot vouch for itself. `contracts`
and `proving` judge a source against its `ensures`. `validation` judges a ROM against its source, on
the terms of `symbolic`. `faults` and `leakage` experiment on the simulators, through `campaigns`.
`debugging` and `profiling` watch a single run.

The folders can be read apart. For what `ucurve verify` does, start with `validation`.
"""
