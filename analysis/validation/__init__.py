"""Judges the words of a ROM: against its source, and for constant time."""
