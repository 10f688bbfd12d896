"""The wrappers that put a core on a bus, and keep its secrets from the host."""
