"""The back end for the MicroECC family."""
