"""Verilog for a controller alone: the targets `kcpsm3` and `kcpsm6`."""
