"""Watches a run: the values of the source's names, waveforms, and the debugger."""
