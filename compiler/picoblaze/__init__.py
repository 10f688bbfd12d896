"""The back end for the PicoBlaze coprocessor."""
