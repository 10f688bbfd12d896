"""The prover behind `ucurve prove`: shows that a formula meets its contract for generic inputs.

It takes a source, and gives a `Proof` for each routine. Random tests come first, and refute most
wrong formulas. Then the formula runs on rational functions in its inputs and in the curve's
parameters, and each `ensures` must be an identity. That covers all inputs but the zeros of some
polynomials, which the proof lists. What depends on a long scalar is only tested.

Read `proofs.py` first. `identities.py` makes the proof, on the arithmetic of `functions.py` and
`polynomials.py`, and `degenerate.py` formats what it leaves out. `residues.py` prepares formulas
that work modulo another prime, and `costs.py` counts operations.

Inputs are *generic* if they satisfy no equation beyond those that the contract assumes. The
*degenerate* inputs are the exceptions, such as P = Q in an addition. A *generic curve* is a shape
whose parameters are left as symbols, so that one proof covers all its curves.
"""

from .proofs import Proof, prove_source, prove_subject

__all__ = ["Proof", "prove_source", "prove_subject"]
