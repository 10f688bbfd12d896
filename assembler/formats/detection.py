"""Detects a file's format from its content.

The suffix is not enough, since `.mem`, `.mif` and `.hex` each stand for several formats.
"""

import re
from pathlib import PurePath

from ...diagnostics import Source, UserError
from . import headed, intel_hex, logisim, mif, readmem, updatemem
from .contents import FileContents, blanked
from .radix import radix_of

_HEAD = 1 << 16
"""How many characters at the start of a file are searched for signs of its format."""
_BARE_COMMENT = re.compile(readmem.COMMENT, re.DOTALL)
_ANY_COMMENT = re.compile(rf"{readmem.COMMENT}|;[^\n]*|{mif.COMMENT.pattern}", re.DOTALL)
_ADDRESS = re.compile(r"@\S*")
_MARKS = {
    "coe": r"\b(memory_initialization_(radix|vector)|coefdata)\s*=",
    "mif": r"\A\s*(depth|width|address_radix|data_radix)\s*=|\bcontent\s+begin\b",
    "ihex": r"\A\s*:[0-9a-f]{8}",
}
_HEADED = {"lattice-mem": headed.LATTICE.format, "gowin-mi": headed.GOWIN.format}
_MODELSIM_RADIX = re.compile(r"^// format=(bin|hex) ", re.MULTILINE)
_OTHER_FILES = {
    r"\A(?:[ \t]*//.*\n)*?[ \t]*//.*\bformat=mti": (
        "a ModelSim dump",
        "save it with `mem save -format hex`",
    ),
    r"\A\s*S[0-3][0-9A-F]{8}": ("a file of Motorola S-records", "make Intel HEX with srec_cat"),
    r"\A\s*[0-9A-Fa-f]++[ \t]*:[ \t]*[0-9A-Fa-f]": (
        "a list of `address:word` lines with no header",
        "if both are hexadecimal, as in Actel-HEX, put `#Format=AddrHex` above them",
    ),
    r"\A\x7fELF": ("an ELF program", "make Intel HEX with objcopy"),
    r"\A(?:PK\x03\x04|\x1f\udc8b\x08)": ("a compressed file", "unpack it"),
}
"""Patterns for files that ucurve cannot read, each with what the file is and a hint."""


def marked_format(contents: FileContents) -> str | None:
    """The format that the file's header shows; `ihex` stands for either kind of Intel HEX."""
    name, text = contents.source.name, contents.source.text
    for pattern, (what, hint) in _OTHER_FILES.items():
        if re.match(pattern, text[:_HEAD]):
            raise UserError(f"{name} is {what}, which ucurve cannot read", hint=hint)
    if logisim.HEADER.match(text[:_HEAD]):
        return "logisim"
    head = _head(text)
    marked = [kind for kind, mark in _MARKS.items() if re.search(mark, head, re.IGNORECASE)]
    marked += [kind for kind, key in _HEADED.items() if headed.setting(key).search(text[:_HEAD])]
    return next(iter(marked), None)


def detect(contents: FileContents, prefers_hex: bool = False) -> str:
    """The name of a file's format.

    Bare words that fit two radices are refused, unless `prefers_hex` settles it.
    """
    if name := marked_format(contents):
        return "quartus-hex" if name == "ihex" and intel_hex.counts_words(contents) else name
    if _is_raw(contents.source):
        return "bin"
    text = blanked(contents.source.text, _BARE_COMMENT)
    if "," in text or ";" in text:
        return "coe"
    try:
        if _are_binary(contents, _ADDRESS.sub("", text)):
            return "memb"
    except UserError:
        if not prefers_hex:
            raise
    if "@" in text:
        updatemem.require_word_addresses(contents)
    return "memh"


def _are_binary(contents: FileContents, words: str) -> bool:
    """Whether bare words are in binary. Raises `UserError` if that cannot be told."""
    source = contents.source
    if stated := _MODELSIM_RADIX.search(source.text[:_HEAD]):
        return stated[1] == "bin"
    # The words are not binary if they have any other digit, or if all begin with `0x`.
    if re.search(r"[^\s01xXzZ_]", words) or not re.search(r"(?<!\S)(?!0[xX])\S", words):
        return False
    if PurePath(source.name).suffix.lower() in (".memb", ".mif"):  # Xilinx's .mif is binary
        return True
    hint = "use --from memb or --from memh"
    return radix_of(contents, words, may_be_decimal=False, hint=hint) == 2


def _head(text: str) -> str:
    """The start of a text, without its comments."""
    head, position = "", 0
    for comment in _ANY_COMMENT.finditer(text):
        if len(head) + comment.start() - position > _HEAD:
            break
        head = f"{head} {text[position : comment.start()]}".rstrip()
        position = comment.end()
    return f"{head} {text[position : position + _HEAD]}"


def _is_raw(source: Source) -> bool:
    """Whether a file is bytes and no text: more than an eighth of its start is unprintable.

    A text may hold a few odd bytes, or end in the zeros that a crash leaves.
    """
    if source.name.lower().endswith(".bin") and re.search(r"[\0-\x08]", source.text[:_HEAD]):
        return True  # comments are searched too, since a raw byte may look like a comment's start
    head = _head(source.text)
    sample = head.rstrip("\0")
    if len(sample) <= 16:
        sample = head
    return 8 * len(re.findall(r"[^\s -~]", sample)) > len(sample)
