"""The simulator of the PicoBlaze family."""
