"""Values that depend on unknown inputs, and proofs that two of them are equal."""
