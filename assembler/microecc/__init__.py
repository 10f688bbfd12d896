"""The assembler and disassembler of the MicroECC family."""
