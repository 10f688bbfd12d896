"""Tells whether two builds start from the same program."""

import json
import re
from hashlib import sha256

from ...language import Program
from ...programs import prelude_files

_COMMENT = re.compile(r"#.*")
_WORD = re.compile(r"\w+|\S")


def source_digest(program: Program) -> str:
    """A digest of what the program was compiled from. Comments and spacing do not count.

    Schedule files store it, so what goes into it is part of their format.
    """
    built_in = set(prelude_files())
    texts = [source.text for source in program.sources if source.path not in built_in]
    words = [_WORD.findall(_COMMENT.sub("", text)) for text in texts]
    curve = program.curve
    numbers = {name: hex(value) for name, value in curve.numbers.items()}
    facts = words, curve.name, hex(curve.field.modulus), numbers, program.parameters
    return sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
