"""An assembler for Xilinx's PSM language, its disassembler, and its ROM templates."""
