"""The Verilog core of the MicroECC family: one sequencer, and a choice of two multipliers."""
