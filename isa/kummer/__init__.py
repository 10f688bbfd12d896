"""The Kummer family: pipelined units on one bus, with no interlocks.

A READ sends operands to a unit, and a WRITE stores its result a fixed number of cycles later, so
the program alone must keep the timing. The units are AddSub, Mult and CSWAP. CSWAP is a conditional
swap by the current bit of the key register, and has three versions, V1 to V3. A *cluster* is a data
memory with its units. With V3 there are two clusters, and each instruction acts on both.

Read `instructions.py` first, which says what the controller does; `arithmetic.py` says what the
units compute. `target.py` turns a target file into encodings and latencies.
"""
