"""Faults in a simulated run: what each does to the result, and what it gives away."""
