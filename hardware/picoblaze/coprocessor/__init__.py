"""Verilog for the coprocessor: one or two controllers that command a GF(2^m) datapath."""
