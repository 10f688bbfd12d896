"""MicroECC on terms."""
