"""The wrappers that put a core on a bus, and keep its secrets from the host.

The Verilog is the same for every build. All that it knows of one is the script that `script.py`
makes from the image.
"""
