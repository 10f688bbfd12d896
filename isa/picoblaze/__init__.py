"""The PicoBlaze family: Xilinx's 8-bit controllers KCPSM3 and KCPSM6."""
