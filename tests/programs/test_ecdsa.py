"""`ecdsa` and `fixed_base`, against OpenSSL, published vectors, and every scalar of toy curves."""

import hashlib
import hmac
import re
import runpy
from functools import cache
from itertools import product
from random import Random

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import (
    Prehashed,
    decode_dss_signature,
    encode_dss_signature,
)
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from support import (
    OPENSSL,
    ROOT,
    TOY,
    built,
    multiples,
    openssl_multiple,
    openssl_shared_x,
    sampled,
)
from ucurve import api
from ucurve.language import load_curve

TARGETS = {
    "p256": "ecc256",
    "p192": "ecc256",
    "p224": "ecc256",
    "secp256k1": "ecc256",
    "brainpoolP256r1": "ecc256",
    "p384": "ecc384",
    "brainpoolP384r1": "ecc384",
    "p521": "ecc576",
}


def marked(curves):
    """Each curve takes a build of its own, so CI has only the first."""
    return [
        pytest.param(curve, marks=pytest.mark.long if number else pytest.mark.thorough)
        for number, curve in enumerate(curves)
    ]


class Device:
    """The host's part: it hashes, and passes numbers on."""

    def __init__(self, rom, n):
        self.rom, self.n = rom, n

    def leftmost(self, digest):
        return int.from_bytes(digest) >> max(0, 8 * len(digest) - self.n.bit_length())

    def run(self, entry, **inputs):
        """The outputs, or None if it rejects."""
        result = self.rom.run(inputs, entry=entry)
        assert result.status in ("ok", "rejected")
        if result.status == "rejected":
            return None
        assert entry == "verify" or result.cycles == self.rom.entries[entry]
        return tuple(result.outputs.values())

    def accepts(self, e, r, s, x, y):
        return self.run("verify", e=e, r=r, s=s, x=x, y=y) is not None


@cache
def device_for(curve):
    level = "1" if curve == "p256" else "2"  # CI has no time for the search
    return Device(built("ecdsa", TARGETS[curve], curve, level), OPENSSL[curve].group_order)


def vector_file(path):
    with cryptography_vectors.open_vector_file(f"asymmetric/{path}", "r") as file:
        return file.read()


def nist_records(path, curve):
    """Each record of a curve's sections, with the section's hash."""
    parts = re.split(r"^\[([PKB]-\d+)(?:,SHA-(\d+))?\]", vector_file(path), flags=re.M)[1:]
    records = [
        dict(re.findall(r"^(\w+) = (\w+)", record, re.M)) | {"hash": f"sha{size}"}
        for name, size, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        for record in re.split(r"\n\s*\n", text)
        if name == f"P-{curve[1:]}" and "Qx" in record
    ]
    assert records
    return records


def numbers(record, *names):
    return [int(record[name], 16) for name in names]


@pytest.mark.parametrize("curve", marked(TARGETS))
def test_keys_signatures_and_secrets_are_exchanged_with_openssl(curve):
    device, random = device_for(curve), Random(curve)
    n, algorithm = device.n, ec.ECDSA(Prehashed(hashes.SHA512()))
    for d in (1, 2, n // 2, n // 2 + 1, n - 2, n - 1, random.randrange(1, n)):
        key = ec.derive_private_key(d, OPENSSL[curve])
        x, y = device.run("public_key", d=d)
        assert {"qx": x, "qy": y} == openssl_multiple(curve, d)
        for digest in (b"\xff" * 64, bytes(64), random.randbytes(64)):
            e = device.leftmost(digest)
            ours = device.run("sign", d=d, k=random.choice([d, random.randrange(1, n)]), e=e)
            key.public_key().verify(encode_dss_signature(*ours), digest, algorithm)
            r, s = decode_dss_signature(key.sign(digest, algorithm))
            assert device.accepts(e, r, s, x, y) and device.accepts(e, r, n - s, x, y)
            assert not device.accepts(e ^ 1, r, s, x, y)
        peer = openssl_multiple(curve, random.randrange(1, n)).values()
        shared = device.run("ecdh", d=d, **dict(zip("xy", peer, strict=True)))
        assert shared == (openssl_shared_x(curve, d, *peer),)
    for bad in (0, n, 2 ** n.bit_length() - 1):
        assert device.run("public_key", d=bad) is None
        assert device.run("sign", d=bad, k=1, e=1) is device.run("sign", d=1, k=bad, e=1) is None
        assert device.run("ecdh", d=bad, x=x, y=y) is None
        assert not device.accepts(e, bad, s, x, y) and not device.accepts(e, r, bad, x, y)
    assert device.run("ecdh", d=1, x=x, y=y ^ 1) is device.run("ecdh", d=1, x=0, y=0) is None


@pytest.mark.parametrize("curve", marked(["p256", "p192", "p224", "p384", "p521"]))
def test_nists_signatures(curve):
    device = device_for(curve)

    def hashed(record):
        return device.leftmost(hashlib.new(record["hash"], bytes.fromhex(record["Msg"])).digest())

    for record in nist_records("ECDSA/FIPS_186-3/SigGen.txt", curve):
        d, k, r, s = numbers(record, "d", "k", "R", "S")
        assert device.run("sign", d=d, k=k, e=hashed(record)) == (r, s)
    for record in nist_records("ECDSA/FIPS_186-3/SigVer.rsp", curve):
        is_accepted = device.accepts(hashed(record), *numbers(record, "R", "S", "Qx", "Qy"))
        assert is_accepted == (record["Result"] == "P")
    for record in nist_records("ECDSA/FIPS_186-3/PKV.rsp", curve):
        x, y = numbers(record, "Qx", "Qy")
        if max(x, y).bit_length() <= int(TARGETS[curve][3:]):  # else no host can load it
            assert (device.run("ecdh", d=1, x=x, y=y) == (x,)) == (record["Result"] == "P")


def deterministic_nonce(device, d, digest, name):
    """Section 3.2 of RFC 6979."""
    size, n = (device.n.bit_length() + 7) // 8, device.n
    seed = d.to_bytes(size) + (device.leftmost(digest) % n).to_bytes(size)
    v, key = b"\1" * len(digest), bytes(len(digest))
    for byte in (b"\0", b"\1"):
        key = hmac.digest(key, v + byte + seed, name)
        v = hmac.digest(key, v, name)
    while True:
        stream = b""
        while len(stream) < size:
            v = hmac.digest(key, v, name)
            stream += v
        if 0 < (k := device.leftmost(stream)) < n:
            return k
        key = hmac.digest(key, v + b"\0", name)
        v = hmac.digest(key, v, name)


@pytest.mark.parametrize("curve", marked(["p256", "p192", "p224", "p384", "p521"]))
def test_the_signatures_of_rfc_6979(curve):
    device, text = device_for(curve), vector_file("ECDSA/RFC6979/evppkey_ecdsa_rfc6979.txt")
    name = f"P-{curve[1:]}_PRIV"
    pem = re.search(rf"PrivateKey={name}\n(.*?END PRIVATE KEY-----)", text, re.S)[1]
    d = load_pem_private_key(pem.encode(), None).private_numbers().private_value
    pattern = rf'DigestSign = (\w+)\nKey = {name}\n.*\nInput = "(\w+)"\nOutput = (\w+)'
    cases = re.findall(pattern, text)
    assert len(cases) >= 10
    for algorithm, message, signature in cases:
        digest = hashlib.new(algorithm.lower(), message.encode()).digest()
        k = deterministic_nonce(device, d, digest, algorithm.lower())
        expected = decode_dss_signature(bytes.fromhex(signature))
        assert device.run("sign", d=d, k=k, e=device.leftmost(digest)) == expected


@pytest.mark.parametrize("curve", marked(TARGETS))
def test_verification_meets_its_special_cases(curve):
    """With the key d*G, u1 and u2 are chosen first, and the hash and signature made to fit."""
    device, d = device_for(curve), 0xC0FFEE
    n, key = device.n, openssl_multiple(curve, d).values()

    def forged(u1, u2):
        r = openssl_multiple(curve, (u1 + u2 * d) % n or 1)["qx"] % n
        s = r * pow(u2, -1, n) % n
        return u1 * s % n, r, s

    for u2 in (1, 2, n // 2, n - 2, n - 1):
        for u1 in (0, 1, n - 1, u2 * d % n):
            assert device.accepts(*forged(u1, u2), *key)
        assert not device.accepts(*forged(-u2 * d % n, u2), *key)


@pytest.mark.parametrize("curve", marked(["p256", "secp256k1"]))
def test_an_x_beyond_n_is_reduced(curve):
    """With e = 0 and s = r, the sum is the key itself."""
    device, p = device_for(curve), load_curve(curve).field.size
    for x in range(device.n + 1, p):
        try:
            key = ec.EllipticCurvePublicKey.from_encoded_point(
                OPENSSL[curve], b"\2" + x.to_bytes(32)
            )
            break
        except ValueError:
            continue
    r, y = x - device.n, key.public_numbers().y
    assert device.accepts(0, r, r, x, y)
    assert not device.accepts(0, x, r, x, y) and not device.accepts(0, r + 1, r + 1, x, y)


@pytest.mark.thorough
def test_the_example_host():
    host = runpy.run_path(str(ROOT / "examples/signing.py"))["Device"](device_for("p256").rom)
    key, algorithm = ec.derive_private_key(3**150, OPENSSL["p256"]), ec.ECDSA(hashes.SHA256())
    key.public_key().verify(encode_dss_signature(*host.sign(3**150, b"hi")), b"hi", algorithm)
    theirs, public = decode_dss_signature(key.sign(b"hi", algorithm)), host.public_key(3**150)
    assert host.verify(public, b"hi", *theirs) and not host.verify(public, b"ho", *theirs)
    assert host.shared_secret(3**150, public) == key.exchange(ec.ECDH(), key.public_key())


@pytest.mark.thorough
def test_the_cycles_on_p256():
    device = device_for("p256")
    assert device.rom.entries["sign"] <= 210_000
    job = {"e": 5, "r": 7, "s": 11} | dict(
        zip("xy", openssl_multiple("p256", 3).values(), strict=True)
    )
    assert device.rom.run(job, entry="verify").cycles <= 550_000


@pytest.mark.long
@pytest.mark.parametrize("curve", TARGETS)
def test_the_rom_is_proved_and_hides_its_secrets(curve):
    found = device_for(curve).rom.verify()
    assert found.passed and (found.equivalent, found.ensures) == (True, True)
    assert (found.constant_cycles, found.constant_addresses) == (True, True)


@pytest.mark.long
def test_microecc_signs():
    rom = api.build("ecdsa", "microecc16", curve="p256", program="sign", level=1)
    ours, n = Device(rom, OPENSSL["p256"].group_order), OPENSSL["p256"].group_order
    for d, k, e in [(1, 1, 0), (n - 1, n - 1, 2**256 - 1), (3**150, 5**100, 7**90)]:
        r = openssl_multiple("p256", k)["qx"] % n
        assert ours.run("sign", d=d, k=k, e=e) == (r, pow(k, -1, n) * (e + r * d) % n)
    found = rom.verify()
    assert (found.equivalent, found.constant_cycles) == (True, True)


def tiny_curve(write, p, a, b):
    """A curve's file, and its points in the order of the generator's multiples."""
    points = [(x, y) for x in range(p) for y in range(p) if (y * y - x**3 - a * x - b) % p == 0]
    text = f"curve c on weierstrass {{ field = GF({p}); a = {a}; b = {b}; n = {len(points) + 1}"
    return write("c.uc", f"{text}; G = {points[0]} }}"), [None, *multiples(points[0], a, p)]


TINY = [(31, 1, 28, 1), (31, 1, 19, 1), (31, 0, 3, 0)]


@pytest.mark.parametrize(("p", "a", "b", "hamburg"), sampled(TINY, TINY[:1]))
def test_every_scalar_of_a_tiny_curve(write, brief_self_check, p, a, b, hamburg):
    """Curves with n < p and n > p, both with points at x = 0, and one with a = 0."""
    curve, points = tiny_curve(write, p, a, b)
    rom = api.build("ecdsa", "ecc256", curve=curve, level=1, parameters={"hamburg": hamburg})
    device, n, random = Device(rom, len(points)), len(points), Random(p)
    for d, k in product(range(1, n), repeat=2):
        e, (x, y) = random.getrandbits(n.bit_length()), points[d]
        r = points[k][0] % n
        s = pow(k, -1, n) * (e + r * d) % n
        assert device.run("sign", d=d, k=k, e=e) == ((r, s) if r and s else None)
        assert device.run("ecdh", d=k, x=x, y=y) == (points[d * k % n][0],)
    for d in range(1, n):
        assert device.run("public_key", d=d) == points[d]
    d = random.randrange(1, n)
    for r, s, e in product(range(n + 1), range(n + 1), (0, n + 1, *random.sample(range(n), 2))):
        point = 0 < r < n and 0 < s < n and points[(e + r * d) * pow(s, -1, n) % n]
        assert device.accepts(e, r, s, *points[d]) == bool(point and point[0] % n == r)


COMBS = [(1, 1), (2, 1), (3, 1), (1, 2), (1, 3)]


@pytest.mark.parametrize(("teeth", "tables"), sampled(COMBS, [(3, 1)]))
def test_the_comb_is_right_for_every_scalar_of_a_toy_curve(brief_self_check, teeth, tables):
    sizes = {"teeth": teeth, "tables": tables}
    rom = api.build("fixed_base", "dualfield", curve=TOY, level=1, parameters=sizes)
    for k, expected in enumerate(multiples((2, 737), -3, 1019), start=1):
        result = rom.run({"k": k})
        assert (tuple(result.outputs.values()), result.cycles) == (expected, rom.cycles)
    assert {rom.run({"k": k}).status for k in (0, 971, 1023)} == {"rejected"}


def test_a_comb_that_could_meet_an_exception_is_refused():
    with pytest.raises(api.UserError, match="does not meet the contract"):
        api.build("fixed_base", "dualfield", curve=TOY, parameters={"teeth": 5, "tables": 2})


@pytest.mark.long
def test_the_comb_on_microecc():
    rom, n = built("fixed_base", "microecc16", "p256"), OPENSSL["p256"].group_order
    assert rom.cycles <= 570_000
    for k in (*range(1, 9), *range(n // 2 - 4, n // 2 + 5), *range(n - 8, n), 2**255, 3**160):
        assert rom.run({"k": k}).outputs == openssl_multiple("p256", k)
