"""The simulator of the MicroECC family."""
