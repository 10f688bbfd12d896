"""The Kummer family: pipelined units on one bus, with no interlocks.

A READ sends operands to a unit, and a WRITE stores its result a fixed number of cycles later, so
the program alone must keep the timing. `target.py` turns a target file into encodings and
latencies. Read `instructions.py` first, which says what the controller does; `arithmetic.py` says
what the units compute.
"""
