"""The machine IR, and the register allocation that the back ends share.

Instruction selection gives instructions on virtual registers, still nested as the source was
(`code.py`, which is the one to read first). These modules give each register a place, by graph
colouring: `liveness.py` builds the interference graph, `coalescing.py` merges the ends of copies,
and `colouring.py` assigns the places. `audit.py` then checks the result by a separate analysis.

`ports.py` makes the registers of the entries' ports, `naming.py` keeps the debugger's names true,
and `wiping.py` says which places an entry must clear.
"""
