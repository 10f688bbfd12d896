"""The simulator of the Kummer family.

A Kummer program's timing cannot depend on data, so the simulation has two stages. `controller.py`
runs the words once without data, checks the timing rules, and gives the READs and WRITEs of every
run. `core.py` then carries those out on each job's numbers, through `compiled.py` where it can.
Read `controller.py` first.
"""
