"""Proofs of contracts, for generic points and parameters."""

from .proofs import Proof, prove_source, prove_subject

__all__ = ["Proof", "prove_source", "prove_subject"]
