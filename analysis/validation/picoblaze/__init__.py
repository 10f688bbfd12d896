"""The PicoBlaze coprocessor on terms."""
