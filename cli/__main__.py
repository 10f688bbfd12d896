"""Runs the command as `python -m ucurve.cli`."""

from . import main

main()
