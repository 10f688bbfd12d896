"""The back end of the Kummer family."""
