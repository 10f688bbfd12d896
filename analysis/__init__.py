"""Evidence: proofs of formulas, validation of ROMs, and campaigns. It never sees the compiler."""
