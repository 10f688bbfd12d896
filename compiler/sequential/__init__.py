"""The back end for every core that a target file describes. `backend.py` has its steps in order."""
