"""A described core on terms. It reads each instruction's `does`, and never the target's rules."""
