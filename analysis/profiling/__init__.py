"""Where the cycles and the slots of one run go."""
