"""An assembler for Xilinx's PSM language, its disassembler, and its ROM templates.

The assembler takes PicoBlaze programs that were written for Xilinx's assemblers, and gives an
`Image`. It also takes many extensions of opbasm, an open-source assembler for PSM. PSM is not
ucurve's own assembly language, so this folder has its own parsing of lines, names and numbers.

Read `assembly.py` first. `coprocessor.py` adds the declarations and the second controller, which
live in comments so that Xilinx's tools still take the file.
"""
