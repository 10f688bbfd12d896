"""The Kummer family: pipelined units on one bus, with no interlocks."""
