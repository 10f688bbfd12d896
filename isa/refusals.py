"""The two ways in which a core says no."""


class Fault(Exception):
    """A running program broke a rule of the machine."""


class UnsupportedField(Exception):
    """The ALU cannot work in a field; the message says why."""
