"""The exceptions of a core itself: it can refuse an instruction, or a field."""


class Fault(Exception):
    """A running program broke a rule of the machine."""


class UnsupportedField(Exception):
    """The ALU cannot work in a field; the message says why."""
