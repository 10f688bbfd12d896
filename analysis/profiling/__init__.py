"""Profiles one run: where its cycles and its slots go.

This folder takes a ROM and a job, and steps through the job on a probe. It gives the cycles that
each address accounts for, and a close-up of one round of the main loop: when each unit is busy, the
critical path, and the live range of each value. The report draws these.

Read `profile.py` first. Each engine has an `Activity` that turns its steps into timed operations.
"""
