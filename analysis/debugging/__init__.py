"""Watches a simulated run in terms of its source: for the debugger, and for waveforms.

This folder takes a ROM with the line table and the names that the compiler left in it, and observes
a plain run through `simulator/following.py`. It gives the values of the source's variables as they
are computed (`values.py`), stops at breakpoints and watches (`debugger.py`), and writes a value
change dump (`waves.py`). The debugger's prompt and its commands are in `cli`.

Read `debugger.py` first.
"""
