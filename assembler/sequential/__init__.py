"""The assembler and disassembler of described cores."""
