"""The ROM for Caliptra's engine, against OpenSSL."""

from hashlib import sha384
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from support import ROOT, built, nist_key_pairs, openssl_multiple, openssl_shared_x
from ucurve import api
from ucurve.language import load_curve
from ucurve.simulator import follower_for
from ucurve.simulator.following import Observer

CURVE = load_curve("p384", None)
N, P, R = CURVE.order, CURVE.field.size, 2**432
ECDSA = ec.ECDSA(hashes.SHA384())
MESSAGE = b"firmware"
HASH = int.from_bytes(sha384(MESSAGE).digest())
SOURCE = ROOT / "programs" / "caliptra_p384.uc"
OVERLAPPED = {
    "keygen": 495_074,
    "sign": 508_574,
    "ecdh": 495_134,
    "check_key": 196,
    "verify_scalars": 13_386,
    "verify_base": 321_898,
    "verify_key": 334_770,
}
"""The cycles of a script-made program on the makers' RTL."""


@pytest.fixture(scope="module")
def rom():
    return built("caliptra_p384", "caliptra")


def multiple(k):
    point = openssl_multiple("p384", k)
    return {"x": point["qx"], "y": point["qy"]}


def blinded(k, random):
    return k + random.getrandbits(191) * N


def verified(rom, r, s, x, y):
    """Verifies a signature in three commands, as the host does."""
    scalars = rom.run({"r": r, "s": s, "h": HASH}, entry="verify_scalars").outputs
    kept = rom.run({"u": scalars["u"]}, entry="verify_base").outputs
    last = rom.run({"v": scalars["v"], "x": x, "y": y, **kept}, entry="verify_key")
    return last.outputs["total"] % N == r


@pytest.mark.thorough
def test_no_command_is_slower_than_in_the_best_known_program(rom):
    assert rom.entries.keys() == OVERLAPPED.keys()
    assert all(cycles <= OVERLAPPED[name] for name, cycles in rom.entries.items())
    assert rom.cycles_per_iteration >= rom.lower_bound


@pytest.mark.thorough
def test_keys(rom):
    random = Random(1)
    for d, x, y in list(nist_key_pairs("P-384"))[:3]:
        assert rom.run({"key": blinded(d, random)}).outputs == {"x": x, "y": y}
    for k in (1, 2, N - 1):
        assert rom.run({"key": k}).outputs == multiple(k)


@pytest.mark.thorough
def test_signatures_are_exchanged_with_openssl(rom):
    random = Random(2)
    d, k = random.randrange(1, N), random.randrange(1, N)
    key = ec.derive_private_key(d, ec.SECP384R1())
    job = {"key": blinded(k, random), "d": d, "h": HASH, "k": k}
    r, s = rom.run(job, entry="sign").outputs.values()
    key.public_key().verify(utils.encode_dss_signature(r, s), MESSAGE, ECDSA)

    public = key.public_key().public_numbers()
    r, s = utils.decode_dss_signature(key.sign(MESSAGE, ECDSA))
    assert verified(rom, r, s, public.x, public.y)
    assert not verified(rom, r, s + 1, public.x, public.y)


@pytest.mark.thorough
def test_a_shared_secret_and_the_check_of_its_key(rom):
    random = Random(3)
    d, (x, y) = random.randrange(1, N), multiple(random.randrange(1, N)).values()
    result = rom.run({"key": blinded(d, random), "x": x, "y": y}, entry="ecdh")
    assert result.outputs == {"shared": openssl_shared_x("p384", d, x, y)}
    assert rom.run({"x": x, "y": y}, entry="check_key").outputs == {"excess": 0}
    assert rom.run({"x": x, "y": y ^ 1}, entry="check_key").outputs != {"excess": 0}


class Recorder(Observer):
    def __init__(self):
        self.values = set()

    def after(self, step):
        self.values.update(step.writes.values())


def signing_values(rom, job):
    """All that a run computes, out of Montgomery form too, and r."""
    image, recorder = rom._image, Recorder()
    entry = next(each for each in image.entries if each.name == "sign")
    result = follower_for(image).run(entry, job, 10**6, [recorder])
    values = {value for value in recorder.values if value is not None}
    return values | {value * pow(R, -1, N) % N for value in values}, result.outputs["r"]


def assert_masked(rom):
    random = Random(4)
    d, k, mask = (random.randrange(1, N) for _ in range(3))
    job = {"key": k, "scale": 5, "d": d, "h": HASH, "k": k, "mask": mask}
    values, r = signing_values(rom, job)
    assert {(d - mask) * r % N, ((d - mask) * r + mask) % N, (HASH - mask + mask * r) % N} <= values
    assert not values & {d * r % N, (HASH + d * r) % N, d * r * pow(k, -1, N) % N}


@pytest.mark.thorough
def test_the_mask_is_not_cancelled(rom):
    assert_masked(rom)


@pytest.mark.thorough
@pytest.mark.usefixtures("brief_self_check")
def test_the_optimiser_spares_the_mask_even_without_ordered(write):
    path = write("bare.uc", SOURCE.read_text().replace("ordered {", "if 1 == 1 {"))
    assert_masked(api.build(path, "caliptra", program="sign"))


@pytest.mark.thorough
@pytest.mark.usefixtures("brief_self_check")
def test_the_short_commands_are_proved():
    rom = api.build("caliptra_p384", "caliptra", program=["check_key", "verify_scalars"], level=1)
    assert "does not serve `keygen`" in "".join(rom.warnings)
    outputs = rom.run({"r": 6, "s": 3, "h": N + 9}, entry="verify_scalars").outputs
    assert outputs == {"u": 3, "v": 2}
    assert rom.verify().equivalent


@pytest.mark.thorough
def test_the_modulus_bit_is_steady_while_a_product_runs(rom):
    """No recorded run shows that the multiplier ignores a later change."""
    listing = rom._contents.disassembly.rows()
    modulus, left = 0, 0
    for row in listing.values():
        if row.word >> 13 & 1:
            modulus, left = row.word >> 12 & 1, 29
        assert left <= 0 or row.word >> 12 & 1 == modulus, row
        left -= row.cycles


@pytest.mark.long
@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize("level", "01s")
def test_every_level_fits(level):
    rom = api.build("caliptra_p384", "caliptra", level=level)
    assert rom.run({"key": 77}).outputs == multiple(77)


@pytest.mark.long
def test_verify_proves_all_commands(rom):
    verdict = rom.verify()
    assert (verdict.equivalent, verdict.ensures, verdict.manifest) == (True, True, True)
    assert (verdict.constant_cycles, verdict.constant_opcodes) == (True, True)
