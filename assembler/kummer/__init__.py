"""The assembler and disassembler of the Kummer family."""
