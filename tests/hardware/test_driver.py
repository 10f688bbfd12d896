"""The C driver, compiled by GCC, against the wrapped cores."""

import ctypes
import hashlib
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

import buses
import pytest
from buses import BUSES
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from support import OPENSSL, P256, ROOT, TOY, built, nist_key_pairs, openssl_multiple, sampled
from ucurve import api
from ucurve.isa import Entry
from ucurve.language import load_program

pytestmark = pytest.mark.usefixtures("brief_self_check")
OK, REJECTED, ALARM, BAD_INPUT, WRONG_CORE, TIMEOUT, ABORTED = range(7)
STRICT = "-std=c99 -O2 -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"
LONG = pytest.mark.long
P521, P127 = 2**521 - 1, 2**127 - 1

READ = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_void_p, ctypes.c_uint32)
WRITE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_uint32)
WAIT = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class Device(ctypes.Structure):
    _fields_ = (("read", READ), ("write", WRITE), ("wait", WAIT), ("context", ctypes.c_void_p))


class Driver:
    """Calls the compiled functions, with hooks that lead to a simulated bus."""

    def __init__(self, library, header, host, prefix):
        self.host, self.polls, self.errors = host, 0, []
        self.before_read = lambda offset: None
        self._library, self._header, self._prefix = library, header, prefix

    def __call__(self, entry, *inputs, waits=True, patience=10**7):
        """The result, and then each output. The header gives their lengths."""
        name = f"{self._prefix}_run_{entry}"
        (parameters,) = re.findall(rf"{name}\((.*?)\);", self._header, re.S)
        lengths = [int(n) for n in re.findall(r"\[(\d+)\]", parameters)]
        assert all(v is None or len(v) == n for v, n in zip(inputs, lengths, strict=False))
        outputs = [ctypes.create_string_buffer(b"\xaa" * n, n) for n in lengths[len(inputs) :]]

        def wait(_):
            if not self.host.sleep(patience):
                return 1
            getattr(self._library, f"{self._prefix}_acknowledge")(ctypes.byref(device))
            assert not self.host.irq
            return 0

        hooks = [self._guarded(hook) for hook in (self._read, self._write, wait)]
        device = Device(READ(hooks[0]), WRITE(hooks[1]), WAIT(hooks[2]) if waits else WAIT())
        result = getattr(self._library, name)(ctypes.byref(device), *inputs, *outputs)
        assert not self.errors
        return (result, *(output.raw for output in outputs))

    def _guarded(self, hook):
        """An exception cannot pass through C."""

        def guarded(*arguments):
            try:
                return hook(*arguments)
            except Exception as error:
                self.errors.append(error)
                return 0

        return guarded

    def _read(self, _, offset):
        self.before_read(offset)
        value = self.host.read(offset) or 0
        if offset == buses.STATE and value in (buses.RUNNING, buses.CLEARING):
            if value == buses.RUNNING:
                self.polls += 1
            self.host.sleep(200)
        return value

    def _write(self, _, offset, value):
        assert self.host.write(offset, value)


@pytest.fixture
def drive(tool, on_bus, tmp_path):
    def drive(rom, bus, simulator="icarus", name=None):
        """Without a bus, any access fails the test."""
        prefix, folder = f"{name}_" if name else "", tmp_path / f"rom_{name}"
        rom.save(folder, ["c-driver"], name=name)
        command = [tool("gcc"), *STRICT.split(), "-shared", "-fPIC", f"{prefix}driver.c"]
        subprocess.run([*command, "-o", "driver.so"], cwd=folder, check=True)
        host = bus and on_bus(api.load(folder), bus, simulator, prefix)
        header = (folder / f"{prefix}driver.h").read_text()
        return Driver(ctypes.CDLL(str(folder / "driver.so")), header, host, name or "ucurve")

    return drive


def big(value, length):
    return value.to_bytes(length, "big")


def little(value, length):
    return value.to_bytes(length, "little")


PROTOCOL = """
program shift(secret k: scalar[9], P: affine = G) -> (x: field, y: field) {
    reject if k == 0
    check P.y != 5
    x, y = P.x + field(k), P.y
}

program accept(x: field) {
    reject if x != 1000
}
"""


@pytest.fixture(scope="module")
def protocol(tmp_path_factory):
    path = tmp_path_factory.mktemp("protocol") / "main.uc"
    path.write_text(TOY.read_text().partition("# No shape")[0] + PROTOCOL)
    return api.build(path, "dualfield", level=1)


@pytest.mark.parametrize("bus", sampled(BUSES, BUSES[:1], LONG))
def test_every_result_of_a_protocol(drive, protocol, bus):
    run, zeros = drive(protocol, bus, name="Toy"), (bytes(2), bytes(2))
    k, x, y = big(300, 2), big(1000, 2), big(258, 2)
    assert run("shift", k, x, y) == (OK, big(281, 2), y)
    assert run.polls == 1  # and then it has slept
    assert run("shift", k, None, None, waits=False) == (OK, big(302, 2), big(737, 2))
    assert run("shift", bytes(2), x, y) == (REJECTED, *zeros)
    assert run("shift", k, big(1019, 2), y) == (REJECTED, *zeros)  # the ROM checks that itself
    assert run("shift", k, x, big(5, 2)) == (ALARM, *zeros)
    assert (run("accept", x), run("accept", y)) == ((OK,), (REJECTED,))
    assert run.host.read(buses.OUTPUT) is None


def test_missing_arguments_never_reach_the_bus(drive, protocol):
    run, value = drive(protocol, None), big(7, 2)
    for inputs in [(None, value, value), (value, None, value), (value, value, None)]:
        assert run("shift", *inputs) == (BAD_INPUT, bytes(2), bytes(2))
    assert run("shift", value, None, None, None) == (BAD_INPUT, bytes(2))


@pytest.mark.thorough
def test_a_job_that_does_not_end_leaves_no_outputs(drive, protocol):
    run, inputs, zeros = drive(protocol, "wishbone"), (big(1, 2), None, None), (bytes(2), bytes(2))
    assert run("shift", *inputs, patience=1) == (TIMEOUT, *zeros)

    reads = []

    def reset_before_the_last_output(offset):
        reads.append(offset)
        if reads.count(buses.OUTPUT) == 16 and offset == buses.OUTPUT:
            run.host.reset()

    run.before_read = reset_before_the_last_output
    assert run("shift", *inputs) == (ABORTED, *zeros)

    run.host.state_after(buses.CLEARING)
    assert run.host.write(buses.ENTRY, 1)  # as a host would that then crashed
    assert run("shift", *inputs) == (OK, big(3, 2), big(737, 2))


def test_the_driver_of_another_build_sends_nothing(drive, on_bus, protocol):
    run = drive(protocol, None)
    run.host = on_bus(api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"), "wishbone")
    assert run("shift", big(1, 2), None, None) == (WRONG_CORE, bytes(2), bytes(2))
    assert run.host.read(buses.STATE) == buses.IDLE


PRODUCT = """
.entry product
.input x, A0, montgomery, secret
.input y, B0, montgomery, default = 3
.output r, A1, montgomery
MUL A1, A0, B0
END
"""


@pytest.mark.parametrize(
    ("target", "field", "x", "y", "r"),
    [
        pytest.param("dualfield", ".curve k163", 1 << 162, 2, 0xC9, marks=pytest.mark.thorough),
        *sampled(
            [
                ("ecc576", f".prime {P521}", P521 - 2, 2**520, P521 - 1),
                ("dualfield", f".prime {P256}", P256 - 1, P256 - 5, 5),
                ("dualfield", f".polynomial {2**256 + 0x425}", 1 << 255, 2, 0x425),
            ],
            [],
            LONG,
        ),
    ],
    ids=lambda value: str(value)[:11],
)
def test_montgomery_form_is_hidden(drive, write, target, field, x, y, r):
    run = drive(api.asm(write("main.asm", field + PRODUCT), target), "wishbone")
    length = (x.bit_length() + 7) // 8
    assert run("product", big(x, length), big(y, length)) == (OK, big(r, length))
    assert run("product", big(1, length), None) == (OK, big(3, length))


def test_what_the_rom_cannot_check_is_refused(drive, write):
    source = f".prime {P521}\n.input x, A0\n.input k, A1, scalar[12]\n.input b, A2, bit\nEND"
    run = drive(api.asm(write("main.asm", source), "ecc576"), None)
    x, k, b = big(P521 - 1, 66), big(4095, 2), b"\1"
    for inputs in [(big(P521, 66), k, b), (x, big(4096, 2), b), (x, k, b"\2")]:
        assert run("main", *inputs) == (BAD_INPUT,)
    run.host = Absent()
    assert run("main", x, k, b) == (WRONG_CORE,)


class Absent:
    """A bus on which nothing answers."""

    def read(self, offset):
        return None


@pytest.mark.thorough
def test_an_output_that_does_not_fit_is_an_alarm(drive, write):
    text = '.curve p256\n.input x, A0\n.output "r", A0, scalar[8]\nEND'
    run = drive(api.asm(write("main.asm", text), "microecc32"), "axi4-lite")
    assert (run("main", big(255, 32)), run("main", big(257, 32))) == ((OK, b"\xff"), (ALARM, b"\0"))


WIRED = """
program power(secret k: scalar[12], x: field) -> (r: field) on gaudry_schost {
    r = 1
    for bit in k[2..10] {
        cswap(bit, r, x)
        r, x = r^2, r * x
        cswap(bit, r, x)
    }
}
"""


@pytest.mark.parametrize(
    ("target", "bus"),
    [
        pytest.param("kummer-a1-w34", "axi4-lite", marks=pytest.mark.thorough),
        pytest.param("kummer-a4-w136", "wishbone", marks=LONG),
        pytest.param("kummer-a2-w68", "wishbone", marks=LONG),
    ],
)
def test_a_wired_key_and_a_run_after_one_that_was_cut_short(drive, write, target, bus):
    overrides = {"key.bits": 10, "data.depth": 64}
    rom = api.build(write("main.uc", WIRED), target, level=1, overrides=overrides)
    assert rom._image.entries[0].inputs[0].wiring
    run, k, x = drive(rom, bus), 0xDA6, 3**77
    inputs = little(k, 2), little(x, 16)
    assert run("power", *inputs, patience=43) == (TIMEOUT, bytes(16))
    assert run("power", *inputs) == (OK, little(pow(x, k >> 2 & 0xFF, P127), 16))
    assert run("power", little(k, 2), little(P127, 16)) == (BAD_INPUT, bytes(16))


@pytest.mark.long
@pytest.mark.parametrize(("target", "bus"), [("ecc256", "axi4-lite"), ("ecc576", "wishbone")])
def test_x25519_of_rfc_7748(drive, target, bus):
    """Section 6.1."""
    run = drive(built("x25519", target, None, "1"), bus, "verilator")
    alice = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    public = bytes.fromhex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")
    bob = bytes.fromhex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")
    shared = bytes.fromhex("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742")
    assert run("x25519", alice, None) == (OK, public)
    assert run("x25519", alice, bob, waits=False) == (OK, shared)


@pytest.mark.long
@pytest.mark.parametrize(
    ("target", "bus"), [("microecc16", "wishbone"), ("dualfield", "axi4-lite")]
)
def test_p256_against_openssl(drive, target, bus):
    run = drive(built("p256_suite", target, None, "1"), bus, "verilator")
    ours, theirs = (ec.derive_private_key(k, ec.SECP256R1()) for k in (3**160, 5**110))
    k, peer = big(3**160, 32), [big(v, 32) for v in openssl_multiple("p256", 5**110).values()]
    public = [big(value, 32) for value in openssl_multiple("p256", 3**160).values()]
    assert run("ecdsa_sign_point", k) == (OK, *public)
    assert run("ecdh", k, *peer) == (OK, theirs.exchange(ec.ECDH(), ours.public_key()))
    assert run("validate_public_key", *peer) == (OK,)
    assert run("validate_public_key", *peer[::-1]) == (REJECTED,)


@pytest.mark.long
@pytest.mark.parametrize(
    ("curve", "target", "size"), [("p256", "ecc256", 32), ("p521", "ecc576", 66)]
)
def test_ecdsa_against_openssl(drive, curve, target, size):
    run = drive(built("ecdsa", target, curve, "1"), "axi4-lite", "verilator")
    key, algorithm = ec.derive_private_key(3**160, OPENSSL[curve]), ec.ECDSA(hashes.SHA256())
    d, e = big(3**160, size), hashlib.sha256(b"hello").digest().rjust(size, b"\0")
    public = [big(value, size) for value in openssl_multiple(curve, 3**160).values()]
    assert run("public_key", d) == (OK, *public)
    status, *ours = run("sign", d, big(5**110, size), e)
    assert status == OK
    key.public_key().verify(encode_dss_signature(*map(int.from_bytes, ours)), b"hello", algorithm)
    r, s = (big(value, size) for value in decode_dss_signature(key.sign(b"hello", algorithm)))
    assert run("verify", e, r, s, *public) == (OK,)
    assert run("verify", e, s, r, *public) == (REJECTED,)


@pytest.mark.long
def test_ed25519_against_openssl(drive):
    run, seed = (
        drive(built("eddsa", "ecc256", None, "1"), "wishbone", "verilator"),
        bytes(range(32)),
    )

    def halves(*parts):
        digest = hashlib.sha512(b"".join(parts)).digest()
        return digest[:32], digest[32:]

    low, prefix = halves(seed)
    k, r = little(int.from_bytes(low, "little") & (2**254 - 8) | 2**254, 32), halves(prefix, b"hi")
    (_, key), (_, point) = run("multiply_base", k, bytes(32)), run("multiply_base", *r)
    _, s = run("respond", *r, *halves(point, key, b"hi"), k)
    assert point + s == Ed25519PrivateKey.from_private_bytes(seed).sign(b"hi")
    assert run("verify", key, point, s, *halves(point, key, b"hi")) == (OK,)
    assert run("verify", key, point, s, *halves(point, key, b"ho")) == (REJECTED,)


@pytest.mark.long
@pytest.mark.parametrize("bus", BUSES)
def test_k163_against_nist(drive, bus):
    run = drive(built("ld_ladder", "picoblaze-d82", "k163", "1"), bus, "verilator")
    pairs = [[big(value, 21) for value in pair] for pair in nist_key_pairs("K-163")]
    # A run that is cut short must not disturb the next.
    assert run("ld_ladder", pairs[0][0], *pairs[1][1:], patience=1)[0] == TIMEOUT
    for entry, (k, x, y) in zip(["ld_ladder", "ld_ladder_verified"] * 5, pairs, strict=True):
        assert run(entry, k, None, None) == (OK, x, y)
    assert run("ld_ladder", big(1 << 163, 21), None, None) == (BAD_INPUT, bytes(21), bytes(21))


@pytest.mark.long
@pytest.mark.parametrize("bus", BUSES)
def test_a_kummer_ladder_against_the_interpreter(drive, bus):
    program, k = load_program("kummer_ladder"), 3**160
    run = drive(rom := built("kummer_ladder", "kummer-a2-w68", None, "1"), bus, "verilator")
    job = {port.name: port.default for port in rom._image.entries[0].inputs} | {"k": k}
    expected = [little(value, 16) for value in program.run(job).outputs.values()]
    assert run("kummer_ladder", little(k, 32), *[None] * 7) == (OK, *expected)
    one = little(1, 16)
    assert run("kummer_ladder", little(k, 32), *[None] * 6, one)[0] == BAD_INPUT


@pytest.mark.parametrize(
    ("target", "text", "length"),
    sampled(
        [
            ("ecc576", f".prime {P521}", 66),
            ("dualfield", ".curve k163", 21),
            ("dualfield", ".curve curve25519", 32),
        ],
        slice(0),
    ),
    ids=["p521", "k163", "curve25519"],
)
def test_a_secret_steers_no_branch_and_leaves_no_copy(tool, write, tmp_path, target, text, length):
    text += '\n.entry convert\n.input k, A0, montgomery, secret\n.output "r", A0, montgomery\nEND'
    api.asm(write("main.asm", text), target).save(folder := tmp_path / "rom", ["c-driver"])
    source = (folder / "driver.c").read_text()
    (signature,) = re.findall(r"#define BUILD (\w+)", source)

    def probed(source, keys):
        write("rom/probed.c", source)
        gcc = [tool("gcc"), "-O2", "-I.", f"-DMOCK_SIGNATURE={signature}", f"-DKEY_BYTES={length}"]
        subprocess.run(
            [*gcc, "-fsanitize-coverage=trace-pc", "-c", "probed.c"], cwd=folder, check=True
        )
        probe = Path(__file__).with_name("driver_probe.c")
        subprocess.run([*gcc, probe, "probed.o", "-o", "probe"], cwd=folder, check=True)
        return [subprocess.check_output([folder / "probe"], input=key).split() for key in keys]

    random = Random(length)
    keys = [b"\0" + random.randbytes(length - 2) + b"\0" for _ in range(3)]
    *others, sparse = probed(source, [*keys, bytes(length)])
    assert others == [[b"1", sparse[1], b"0"]] * 3

    careless = source.replace("while (count--) *bytes++ = 0;", "(void)bytes, (void)count;")
    careless = careless.replace("return mask;", "if (mask) return mask;\n    return 0;")
    first, second = probed(careless, keys[:2])
    assert first[1] != second[1] and first[2] != b"0"


NAMES = ["int", "P.x", "P_x", "P x", "*/ #error", "é", "??/", "device", "a" * 60, "a" * 61]


def test_any_names_make_legal_c_and_cpp(tool, write, tmp_path):
    """The assembler would refuse some of them, but a manifest can be edited."""
    rom = api.asm(write("main.asm", ".curve p256\n.input x, A0\n.output r, B0\nEND"), "dualfield")
    (entry,) = rom._image.entries
    inputs = tuple(replace(entry.inputs[0], name=name) for name in NAMES)
    outputs = tuple(replace(entry.outputs[0], name=name) for name in NAMES)
    rom._image.entries = [*(Entry(name, 0, inputs, outputs) for name in NAMES), Entry("bare", 0)]
    rom.save(tmp_path / "one", ["c-driver", "c-header"])
    rom.save(tmp_path / "two", ["c-driver:prefix=state"], name="two")
    headers = ("one/driver.h", "one/driver.h", "one/program.h", "two/two_driver.h")
    main = (
        "".join(f'#include "{header}"\n' for header in headers) + "int main(void) { return 0; }\n"
    )
    write("main.c", main)
    strict = STRICT.replace("-O2", "-O0").split()
    subprocess.run(
        [tool("gcc"), *strict, "main.c", "one/driver.c", "two/two_driver.c"],
        cwd=tmp_path,
        check=True,
    )
    subprocess.run(
        [tool("g++"), "-Werror", "-fsyntax-only", "-xc++", "main.c"], cwd=tmp_path, check=True
    )
    functions = re.findall(r"ucurve_run_\w+", (tmp_path / "one/driver.h").read_text())
    assert len(set(functions)) == len(NAMES) + 1


def test_the_header_says_how_to_give_each_argument(protocol, tmp_path):
    protocol.save(tmp_path, ["c-driver"])
    header = " ".join((tmp_path / "driver.h").read_text().replace("\n *", " ").split())
    assert 'in_k: "k", secret 9-bit scalar, 2 bytes, big-endian.' in header
    assert "2 bytes, big-endian; NULL for its default, together with in_P_Y." in header
