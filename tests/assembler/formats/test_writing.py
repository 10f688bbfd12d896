"""Files of words: their exact text, and what other programs make of them."""

import bincopy
import mif
import pytest
from support import random_words
from ucurve import api
from ucurve.assembler.formats import FORMATS

EXAMPLE = [0x00001, 0x2ABCD, 0x3FFFF, 0x10080]
WORDS = "00001|2ABCD|3FFFF|10080"
BITS = "000000000000000001|101010101111001101|111111111111111111|010000000010000000"
WIDTHS = 1, 8, 18, 36, 163
VARIANTS = [
    *(name for name, kind in FORMATS.items() if kind.reader and not kind.only_width),
    "coe:radix=10",
    "coe:radix=2",
    "ihex:order=big,base=0x1fff9",
    "bin:order=big",
    "xilinx-mem:addresses=byte,order=little,nibbles=swapped,base=0x80000000",
    "xilinx-mem:order=little",
]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("memh", WORDS),
        ("memh:depth=5", f"{WORDS}|00000"),
        ("memb", BITS),
        ("libero-mem", BITS),
        ("xilinx-mem", f"@00000000|{WORDS}"),
        (
            "coe",
            "memory_initialization_radix=16;|memory_initialization_vector=|"
            "00001,|2ABCD,|3FFFF,|10080;",
        ),
        (
            "quartus-hex",
            ":03000000000001FC|:0300010002ABCD82|:0300020003FFFFFA|:0300030001008079|:00000001FF",
        ),
        ("ihex", ":0C000000010000CDAB02FFFF03800001F7|:00000001FF"),
        ("lattice-mem", f"#Format=Hex|#Depth=4|#Width=18|#AddrRadix=3|#DataRadix=3|#Data|{WORDS}"),
        ("gowin-mi", f"#File_format=Hex|#Address_depth=4|#Data_width=18|{WORDS}"),
    ],
)
def test_exact_text(written, kind, text):
    assert written(EXAMPLE, 18, kind).read_bytes() == f"{text}|".replace("|", "\n").encode()


def test_byte_layouts(written):
    def text(options):
        return written([0x11223348, 1], 32, f"xilinx-mem:addresses=byte,{options}").read_text()

    assert text("order=little") == "@00000000 48332211\n@00000004 01000000\n"
    assert text("nibbles=swapped,base=16") == "@00000010 11223384\n@00000014 00000010\n"
    assert written(EXAMPLE[:2], 18, "bin").read_bytes().hex() == "010000cdab02"
    assert written(EXAMPLE[:2], 18, "BIN: Order = Big").read_bytes().hex() == "00000102abcd"


@pytest.mark.parametrize("kind", VARIANTS)
def test_what_is_written_is_read_back(written, read, kind):
    for width in WIDTHS:
        words = random_words(37, width)
        assert read(written(words, width, kind), kind, width)[0] == words


@pytest.mark.parametrize("kind", [kind for kind in VARIANTS if ":" not in kind])
def test_what_is_written_is_recognised(written, read, kind):
    for width in WIDTHS:
        words = random_words(37, width)
        assert read(written(words, width, kind), None, width)[0] == words


@pytest.mark.parametrize("width", WIDTHS)
def test_mif_reads_the_mif(written, width):
    words = random_words(37, width)
    found, rows = mif.loads(written(words, width, "mif").read_text(), packed=True)
    assert (found, [int.from_bytes(bytes(row), "little") for row in rows]) == (width, words)


@pytest.mark.parametrize(("depth", "width"), [(9, 18), (9, 163), (65_540, 9)])
def test_bincopy_reads_quartus_hex(written, depth, width):
    words, size = random_words(depth, width), -(-width // 8)
    file = bincopy.BinFile(word_size_bits=8 * size)
    file.add_ihex_file(written(words, width, "quartus-hex"))
    assert file.as_binary() == b"".join(word.to_bytes(size, "big") for word in words)


def test_intel_hex_to_and_from_bincopy(written, write, read):
    words, file = random_words(40, 18), bincopy.BinFile()
    file.add_ihex_file(written(words, 18, "ihex:base=0xffe7"))
    assert file.minimum_address == 0xFFE7
    assert file.as_binary() == b"".join(word.to_bytes(3, "little") for word in words)
    for bits in (24, 32):  # with segment records, and with linear ones
        path = write("theirs.hex", file.as_ihex(address_length_bits=bits))
        assert read(path, "ihex:base=0xffe7", 18)[0] == words


@pytest.mark.parametrize("kind", ["-coe 4", "-mem 32", "-mif 32", "-vmem 32"])
def test_what_srecord_writes_is_read(run, written, read, tmp_path, kind):
    words = random_words(8, 32)
    run("srec_cat", written(words, 32, "bin:order=big"), "-binary", "-o", "theirs", *kind.split())
    assert read(tmp_path / "theirs")[0] == words


def loader(written):
    """Verilog that loads each kind of bare words, and what it should print."""
    declarations, statements, expected = [], [], []
    tasks = {"memh": "h", "xilinx-mem": "h", "memb": "b", "libero-mem": "b"}
    for number, (kind, width) in enumerate((k, w) for k in tasks for w in (18, 163)):
        words, name = random_words(5, width), f"m{number}"
        written(words, width, kind, name)
        declarations.append(f"reg [{width - 1}:0] {name} [0:4];")
        statements.append(f'$readmem{tasks[kind]}("{name}", {name});')
        statements += [f'$display("word %h", {name}[{address}]);' for address in range(5)]
        expected += words
    lines = ["module top;", *declarations, "initial begin", *statements, "$finish; end endmodule"]
    return "\n".join(lines), expected


def printed(output):
    return [int(line.split()[1], 16) for line in output.splitlines() if line.startswith("word")]


def test_icarus_loads_bare_words(run, write, written):
    text, expected = loader(written)
    run("iverilog", write("top.v", text))
    assert printed(run("vvp", "a.out")) == expected


@pytest.mark.long
def test_verilator_loads_bare_words(run, write, written, tmp_path):
    text, expected = loader(written)
    run("verilator", "--binary", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", write("top.v", text))
    assert printed(run(str(tmp_path / "obj_dir/Vtop"))) == expected


def test_no_two_files_share_a_name():
    assert len({kind.suffix for kind in FORMATS.values()}) == len(FORMATS)


@pytest.mark.parametrize(
    ("kind", "width", "message"),
    [
        ("ihex:order=middle", 8, "choose from little, big"),
        ("ihex:ordr=big", 8, "did you mean `order`"),
        ("ihex:order=big,order=big", 8, "given twice"),
        ("ihex:base=0xffffffff", 8, "has 32 bits"),
        ("mif:depth", 8, "like depth=1024"),
        ("mif:depth=1", 8, "less than the memory's 2 words"),
        ("mif:depth=99999999999", 8, "larger than the limit"),
        ("verilog:prefix=a;b", 8, "cannot be `a;b`"),
        ("quartus-hex", 2048, "2,040 bits at most"),
        ("kcpsm-hex", 16, "for words of 18 bits"),
        ("ice40-bram:depth=16000000", 8, "4,096 block RAMs"),
        ("c-header", 8, "only a build has"),
    ],
)
def test_what_cannot_be_written(written, tmp_path, kind, width, message):
    with pytest.raises(api.UserError, match=message):
        written([1, 2], width, kind)
    assert [path.name for path in tmp_path.iterdir()] == ["words.txt"]
