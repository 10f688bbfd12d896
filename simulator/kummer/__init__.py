"""The simulator of the Kummer family."""
