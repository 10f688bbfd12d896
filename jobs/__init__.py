"""Jobs: the inputs of one run of a ROM, and the outputs that are expected of it.

Jobs come from the command line, from Python, or from CSV and JSON Lines files. This folder reads
them, checks them against an entry's ports and its `requires`, and compares results with them, so
that `run`, `eval`, `cosim`, `debug` and the campaigns all take the same input.

Start with `job.py`. `making.py` turns names and values into a job, and `job_files.py` reads files.
"""
