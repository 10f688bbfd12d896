"""Verilog for the PicoBlaze family. A build takes these modules and those of one subfolder."""
