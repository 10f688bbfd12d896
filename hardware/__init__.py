"""Verilog cores that run the ROMs, and their co-simulation."""
