"""The MicroECC family: memory to memory, one instruction at a time."""
