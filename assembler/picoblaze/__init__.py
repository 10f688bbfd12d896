"""An assembler for Xilinx's PSM language, its disassembler, and its ROM templates.

It takes the PicoBlaze programs that were written for Xilinx's assemblers, and much of what opbasm
adds, and gives an `Image`. PSM is Xilinx's language and not ucurve's, so this folder has its own
lines, names and numbers.

Read `assembly.py` first. `coprocessor.py` adds the declarations and the second controller, which
live in comments so that Xilinx's tools still take the file.
"""
