"""The Kummer accelerator in Verilog, and the macros that fit it to a target."""
