"""Caliptra's ROM on a model of the engine that shares nothing with ucurve, against OpenSSL."""

import hashlib
import json
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from support import OPENSSL, ROOT, built, openssl_multiple, openssl_shared_x

pytestmark = pytest.mark.thorough

HERE = Path(__file__).parent
RECORDED = json.loads((ROOT / "tests/simulator/recorded/caliptra.json").read_text())["cases"]
DEPTH = 4096
STORE_PRODUCT, STORE_SUM, SUBTRACT, ADD, MULTIPLY = (1 << bit for bit in (17, 16, 15, 14, 13))
COMMANDS = {
    "keygen": 1,
    "sign": 2,
    "verify_scalars": 4,
    "verify_base": 5,
    "verify_key": 6,
    "check_key": 7,
    "ecdh": 8,
}


def multiple_of_g(k):
    point = openssl_multiple("p384", k)
    return point["qx"], point["qy"]


P = 2**384 - 2**128 - 2**96 + 2**32 - 1
Q = 2**384 - 0x389CB27E_0BC8D220_A7E5F24D_B74F5885_1313E695_333AD68D
R = 2**432
GX, GY = multiple_of_g(1)
B = (GY**2 - GX**3 + 3 * GX) % P
CONSTANTS = {
    0: 0,
    1: 1,
    2: -3 * R % P,
    3: 3 * B * R % P,
    4: R % P,
    5: R**2 % P,
    6: GX * R % P,
    7: GY * R % P,
    28: R % Q,
    29: R**2 % Q,
}
MESSAGE = b"firmware"
HASH = int.from_bytes(hashlib.sha384(MESSAGE).digest())


class EngineError(Exception):
    """The model met something that the engine's documented rules do not allow."""


class Engine:
    """The model, just out of reset, in a process of caliptra_bench.cpp."""

    def __init__(self, process):
        self.process = process

    def ask(self, request, *numbers):
        print(request, *(f"{number:x}" for number in numbers), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "the bench has ended"
        if answer.startswith("error:"):
            raise EngineError(answer)
        return answer

    def write(self, registers):
        for register, value in registers.items():
            self.ask("write", register, value)

    def read(self, register):
        return int(self.ask("read", register), 16)

    def run(self, command, addressed=0):
        """The cycles of a command, throughout which the host addresses one register."""
        return int(self.ask("run", command, addressed), 16)


class Host:
    """The engine's host, which gives a ROM what the interface promises and garbage elsewhere."""

    def __init__(self, engine, seed):
        self.engine = engine
        self.random = Random(seed)
        self.cycles = {}
        engine.write(CONSTANTS)

    def scalar(self):
        return self.random.randrange(1, Q)

    def blinded(self, k, bits):
        """A key of exactly so many bits that is k modulo q."""
        return k + Q * self.random.randrange(2 ** (bits - 1) // Q + 1, 2**bits // Q)

    def fill_with_garbage(self):
        free = [register for register in range(64) if register not in CONSTANTS]
        self.engine.write({register: self.random.getrandbits(384) for register in free})
        self.engine.ask("key", self.random.getrandbits(576))

    def run(self, name, inputs, key=None):
        self.engine.write(inputs)
        if key is not None:
            self.engine.ask("key", key)
        self.engine.ask("sum", self.random.getrandbits(384))
        # No register from 58 up is an input, so none passes for a last operand by chance.
        addressed = self.random.randrange(58, 64)
        self.cycles[name] = self.engine.run(COMMANDS[name], addressed)
        assert {register: self.engine.read(register) for register in CONSTANTS} == CONSTANTS

    def keygen(self, d, bits=576):
        self.fill_with_garbage()
        self.run("keygen", {24: self.random.randrange(1, P)}, self.blinded(d, bits))
        return self.engine.read(16), self.engine.read(17)

    def sign(self, d, h, k, bits=576):
        self.fill_with_garbage()
        inputs = {20: d, 21: h, 22: k, 24: self.random.randrange(1, P), 25: self.scalar()}
        self.run("sign", inputs, self.blinded(k, bits))
        return self.engine.read(18), self.engine.read(19)

    def ecdh(self, d, x, y, bits=576):
        self.fill_with_garbage()
        self.run("ecdh", {16: x, 17: y, 24: self.random.randrange(1, P)}, self.blinded(d, bits))
        return self.engine.read(16)

    def is_on_curve(self, x, y):
        self.fill_with_garbage()
        self.run("check_key", {16: x, 17: y, 56: B * R % P})
        return self.engine.read(57) == 0

    def verifies(self, h, r, s, x, y):
        # The three commands hand registers on, so the garbage comes only before the first.
        self.fill_with_garbage()
        self.run("verify_scalars", {18: r, 19: s, 21: h, 24: 1})
        assert (self.engine.read(22) * s % Q, self.engine.read(23) * s % Q) == (h, r)
        self.run("verify_base", {}, self.engine.read(22) << 192)
        self.run("verify_key", {16: x, 17: y}, self.engine.read(23) << 192)
        return self.engine.read(16) % Q == r


@pytest.fixture(scope="module")
def rom():
    return built("caliptra_p384", "caliptra")


@pytest.fixture(scope="module")
def saved(rom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rom")
    rom.save(folder, ["sv-case"])
    return folder


@pytest.fixture(scope="module")
def words(saved):
    return [int(line, 16) for line in (saved / "program.mem").read_text().split()]


@pytest.fixture(scope="module")
def model_with(tmp_path_factory):
    """Builds the model once for each ROM module. Callers find Verilator: `tool` lasts one test."""

    @cache
    def model_with(sequencer, verilator):
        folder = tmp_path_factory.mktemp("model")
        sources = [HERE / "caliptra_engine.sv", sequencer, HERE / "caliptra_bench.cpp"]
        command = [verilator, "--cc", "--exe", "--build", "--top-module", "caliptra_engine"]
        command += ["--Mdir", folder, *sources]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return folder / "Vcaliptra_engine"

    return model_with


@pytest.fixture
def engine_with(model_with, tool, tmp_path):
    """Starts the model around a ROM module."""
    with ExitStack() as processes:

        def engine_with(sequencer):
            model = model_with(sequencer, tool("verilator"))
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen([model], cwd=tmp_path, text=True, **pipes)
            processes.enter_context(process)
            processes.callback(process.kill)
            return Engine(process)

        yield engine_with


@pytest.fixture
def engine_running(engine_with, write):
    """Starts the model on words by their addresses. The other words are 0."""

    def engine_running(program):
        write("program.mem", "".join(f"{program.get(at, 0):05x}\n" for at in range(DEPTH)))
        return engine_with(HERE / "caliptra_loaded_rom.sv")

    return engine_running


@pytest.fixture
def host(engine_with, saved, request):
    """A host of the model with ucurve's module inside, seeded by the test's name."""
    return Host(engine_with(saved / "ecc_pm_sequencer.sv"), request.node.name)


@pytest.fixture
def module_outputs(tool, saved, tmp_path):
    """The output of ucurve's module after each (clka, reset_n, zeroize, ena, addra) in turn."""

    def module_outputs(steps):
        sources = [HERE / "caliptra_rom_bench.sv", saved / "ecc_pm_sequencer.sv"]
        subprocess.run([tool("iverilog"), "-g2012", "-o", tmp_path / "bench", *sources], check=True)
        text = "".join(" ".join(map(str, step)) + "\n" for step in steps)
        command = [tool("vvp"), tmp_path / "bench"]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        return [int(line, 16) for line in done.stdout.split()]

    return module_outputs


def from_hex(table):
    return {int(index): int(value, 16) for index, value in table.items()}


def cycles_of(rom, *names):
    return {name: rom.entries[name] for name in names}


def test_no_recorded_run_is_missing():
    assert len({case["name"] for case in RECORDED}) == 42


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_the_model_repeats_a_run_of_the_makers_rtl(engine_running, case):
    engine, initial = engine_running(from_hex(case["words"])), case["initial"]
    engine.ask("allow_restart")  # the runs with random control bits do that
    engine.write(from_hex(initial["regs"]))
    engine.ask("key", int(initial.get("key", "0"), 16))
    assert engine.run(initial["command"]) == case["cycles"]
    expected = from_hex(initial["regs"]) | from_hex(case["final"]["regs"])
    assert [engine.read(n) for n in range(64)] == [expected.get(n, 0) for n in range(64)]


@pytest.mark.parametrize(
    ("command", "program", "error"),
    [
        ("keygen", {186: ADD, 187: MULTIPLY, 215: STORE_PRODUCT}, "215 stores a product out of"),
        ("keygen", {186: ADD, 187: MULTIPLY, 217: STORE_PRODUCT}, "217 stores a product out of"),
        ("keygen", {186: ADD, 187: MULTIPLY, 213: MULTIPLY}, "213 starts a product too soon"),
        ("keygen", {2: ADD | STORE_SUM, 3: MULTIPLY | SUBTRACT}, "3 is the second mixed word"),
        ("keygen", {18: ADD}, "18 ends B, L or a command"),
        ("keygen", {184: ADD | STORE_SUM}, "184 ends B, L or a command"),
        ("keygen", {1238: MULTIPLY}, "1238 ends B, L or a command"),
        ("check_key", {2348: ADD | MULTIPLY}, "2348 ends B, L or a command"),
    ],
)
def test_the_model_stops_at_a_broken_rule(engine_running, command, program, error):
    with pytest.raises(EngineError, match=f"word {error}"):
        engine_running(program).run(COMMANDS[command])


def test_the_model_lets_a_product_start_before_the_last_one_is_stored(engine_running):
    """The sums keep the products' words, 27 cycles apart, from stalling."""
    first = {186: ADD, 187: MULTIPLY | 1 << 6 | 2, 214: STORE_PRODUCT | 4}
    second = {211: ADD, 212: MULTIPLY | 1 << 6 | 3, 241: STORE_PRODUCT | 5}
    engine = engine_running(first | second)
    engine.write({1: R % P, 2: 20, 3: 30})
    engine.run(COMMANDS["keygen"])
    assert (engine.read(4), engine.read(5)) == (20, 30)


def test_the_model_takes_a_last_operand_from_the_hosts_register(engine_running):
    engine = engine_running({2347: ADD | 1 << 6 | 2, 2348: STORE_SUM | 3 << 6})
    engine.write({1: 100, 2: 20, 60: 3})
    engine.run(COMMANDS["check_key"], addressed=60)
    assert engine.read(3) == 103


def test_lint_is_clean(tool, saved):
    command = [tool("verilator"), "--lint-only", "-Wall", "ecc_pm_sequencer.sv"]
    done = subprocess.run(command, cwd=saved, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_module_holds_every_word(module_outputs, words):
    steps = [(clka, 1, 0, 1, address) for address in range(DEPTH) for clka in (0, 1)]
    assert module_outputs([(0, 0, 0, 0, 0), *steps])[2::2] == words
    assert words[:2] == [0, 0]  # the engine requires it


def test_the_modules_reset_zeroize_and_enable(module_outputs, words):
    one = next(at for at, word in enumerate(words) if word)
    two = next(at for at, word in enumerate(words) if word not in (0, words[one]))
    steps = [
        # (clka, reset_n, zeroize, ena, addra), douta
        ((0, 0, 0, 1, one), 0),
        ((1, 0, 0, 1, one), 0),  # a reset prevails over the clock
        ((0, 1, 0, 1, one), 0),
        ((1, 1, 0, 1, one), words[one]),
        ((1, 1, 0, 1, two), words[one]),  # an address waits for an edge
        ((0, 1, 0, 1, two), words[one]),  # which must be a rising one
        ((0, 1, 0, 0, two), words[one]),
        ((1, 1, 0, 0, two), words[one]),  # without ena the word is held
        ((0, 1, 1, 0, two), words[one]),  # zeroize waits for an edge too
        ((1, 1, 1, 0, two), 0),  # and needs no ena
        ((0, 1, 0, 1, two), 0),
        ((1, 1, 0, 1, two), words[two]),
        ((0, 1, 1, 1, two), words[two]),
        ((1, 1, 1, 1, two), 0),  # zeroize prevails over ena
        ((0, 1, 0, 1, one), 0),
        ((1, 1, 0, 1, one), words[one]),
        ((0, 1, 0, 0, one), words[one]),
        ((0, 0, 0, 0, one), 0),  # a reset needs neither an edge nor ena
        ((0, 1, 0, 0, one), 0),
    ]
    assert module_outputs([inputs for inputs, _ in steps]) == [douta for _, douta in steps]


@pytest.mark.parametrize("bits", [576, 500])
def test_a_public_key(host, rom, bits):
    d = host.scalar()
    assert host.keygen(d, bits) == multiple_of_g(d)
    assert host.cycles == cycles_of(rom, "keygen")


@pytest.mark.parametrize("bits", [576, 500])
def test_a_shared_secret(host, rom, bits):
    d, peer = host.scalar(), multiple_of_g(host.scalar())
    assert host.ecdh(d, *peer, bits) == openssl_shared_x("p384", d, *peer)
    assert host.cycles == cycles_of(rom, "ecdh")


@pytest.mark.parametrize("bits", [576, 500])
def test_openssl_verifies_a_signature(host, rom, bits):
    d, k = host.scalar(), host.scalar()
    r, s = host.sign(d, HASH, k, bits)
    public = ec.derive_private_key(d, OPENSSL["p384"]).public_key()
    public.verify(encode_dss_signature(r, s), MESSAGE, ec.ECDSA(hashes.SHA384()))
    # Verification would pass with -k too.
    assert (r, s * k % Q) == (multiple_of_g(k)[0] % Q, (HASH + r * d) % Q)
    assert host.cycles == cycles_of(rom, "sign")


def test_a_signature_of_openssl_verifies_until_it_is_tampered_with(host, rom):
    d = host.scalar()
    algorithm = ec.ECDSA(hashes.SHA384(), deterministic_signing=True)
    r, s = decode_dss_signature(ec.derive_private_key(d, OPENSSL["p384"]).sign(MESSAGE, algorithm))
    assert host.verifies(HASH, r, s, *multiple_of_g(d))
    assert host.cycles == cycles_of(rom, "verify_scalars", "verify_base", "verify_key")
    assert not host.verifies(HASH, r, s ^ 1, *multiple_of_g(d))
    assert host.cycles == cycles_of(rom, "verify_scalars", "verify_base", "verify_key")


def test_a_point_on_the_curve_and_one_off_it(host, rom):
    x, y = multiple_of_g(host.scalar())
    assert host.is_on_curve(x, y)
    assert host.cycles == cycles_of(rom, "check_key")
    assert not host.is_on_curve(x, y ^ 1)
    assert host.cycles == cycles_of(rom, "check_key")


def test_a_changed_word_is_noticed(engine_running, words):
    def public_key(program):
        return Host(engine_running(program), seed=1).keygen(3**200)

    program = dict(enumerate(words))
    store = next(at for at in range(20, 100) if words[at] & STORE_PRODUCT)  # in the ladder step
    assert public_key(program) == multiple_of_g(3**200)
    assert public_key(program | {store: words[store] & ~STORE_PRODUCT}) != multiple_of_g(3**200)
    with pytest.raises(EngineError):
        public_key(program | {store - 1: words[store]})
