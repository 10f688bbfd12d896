"""`eddsa` and `x448`, against OpenSSL and the vectors of RFC 8032 and RFC 7748."""

import hashlib
import re
from random import Random

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x448 import X448PrivateKey, X448PublicKey
from support import built
from ucurve import api

P = 2**255 - 19
N = 2**252 + 27742317777372353535851937790883648493


def number(data):
    return int.from_bytes(data, "little")


def octets(value, size=32):
    return value.to_bytes(size, "little")


def halves(*parts):
    digest = hashlib.sha512(b"".join(parts)).digest()
    return number(digest[:32]), number(digest[32:])


def vector_file(path):
    with cryptography_vectors.open_vector_file(f"asymmetric/{path}", "r") as file:
        return file.read()


def output(rom, entry, **inputs):
    result = rom.run(inputs, entry=entry)
    assert (result.status, result.cycles) == ("ok", rom.entries[entry])
    (value,) = result.outputs.values()
    return value


def signed(rom, seed, message):
    """The public key and the signature."""
    low, prefix = halves(seed)
    k = low & (2**254 - 8) | 2**254
    key = octets(output(rom, "multiply_base", low=k, high=0))
    r_low, r_high = halves(octets(prefix), message)
    r = octets(output(rom, "multiply_base", low=r_low, high=r_high))
    h_low, h_high = halves(r, key, message)
    s = output(rom, "respond", r_low=r_low, r_high=r_high, h_low=h_low, h_high=h_high, k=k)
    return key, r + octets(s)


def accepts(rom, key, r, s, h):
    job = {"key": key, "r": r, "s": s, "h_low": h % 2**256, "h_high": h >> 256}
    status = rom.run(job, entry="verify").status
    assert status in ("ok", "rejected")
    return status == "ok"


def verifies(rom, key, signature, message):
    low, high = halves(signature[:32], key, message)
    parts = number(key), number(signature[:32]), number(signature[32:])
    return accepts(rom, *parts, low + (high << 256))


@pytest.fixture(scope="module")
def rom():
    return built("eddsa", "ecc256", level="1")


@pytest.mark.thorough
def test_the_published_signatures(rom):
    """The first three are those of RFC 8032."""
    for line in vector_file("Ed25519/sign.input").splitlines()[:24]:
        secret, key, message, signature = map(bytes.fromhex, line.split(":")[:4])
        assert signed(rom, secret[:32], message) == (key, signature[:64])
        assert verifies(rom, key, signature[:64], message)
        assert not verifies(rom, key, signature[:64], message + b"!")


@pytest.mark.thorough
def test_signatures_are_exchanged_with_openssl(rom):
    random = Random(0)
    for _ in range(5):
        seed, message = random.randbytes(32), random.randbytes(20)
        theirs = Ed25519PrivateKey.from_private_bytes(seed)
        key, signature = signed(rom, seed, message)
        assert key == theirs.public_key().public_bytes_raw()
        theirs.public_key().verify(signature, message)
        assert verifies(rom, key, theirs.sign(message), message)
        malleated = signature[:32] + octets(number(signature[32:]) + N)
        assert not verifies(rom, key, malleated, message)


@pytest.mark.thorough
def test_only_canonical_encodings_are_accepted(rom):
    """With s = 0 and h = 0, any key accepts the neutral point, whose y is 1."""
    odd = 2**255
    assert all(accepts(rom, key, 1, 0, 0) for key in (1, P - 1, 0, odd))
    for key in (P + 1, P, 1 + odd, P - 1 + odd, 2):  # no point has y = 2
        assert not accepts(rom, key, 1, 0, 0)
    assert not any(accepts(rom, 1, r, 0, 0) for r in (P + 1, 1 + odd))
    assert not accepts(rom, 1, 1, N, 0)


@pytest.mark.thorough
def test_the_extremes_of_a_hash(rom):
    top = 2**256 - 1
    assert output(rom, "multiply_base", low=0, high=0) == 1
    assert output(rom, "multiply_base", low=N, high=0) == 1
    reduced = output(rom, "multiply_base", low=(2**512 - 1) % N, high=0)
    assert output(rom, "multiply_base", low=top, high=top) == reduced
    inputs = dict.fromkeys(["r_low", "r_high", "h_low", "h_high", "k"], top)
    assert output(rom, "respond", **inputs) == (2**512 - 1) * (1 + top) % N


@pytest.mark.long
@pytest.mark.parametrize(("name", "target"), [("eddsa", "ecc256"), ("eddsa_points", "engine25519")])
def test_ed25519_is_proved_and_hides_its_secrets(name, target):
    found = built(name, target).verify()
    assert found.passed and (found.equivalent, found.ensures) == (True, True)
    assert (found.constant_cycles, found.constant_addresses) == (True, True)


@pytest.mark.thorough
def test_engine25519_does_the_points_and_its_host_the_rest(brief_self_check):
    rom = api.build("eddsa_points", "engine25519", level=1)
    for line in vector_file("Ed25519/sign.input").splitlines()[:6]:
        secret, key, message, signature = map(bytes.fromhex, line.split(":")[:4])
        low, prefix = halves(secret[:32])
        assert output(rom, "multiply_base", k=low & (2**254 - 8) | 2**254) == number(key)
        r = number(hashlib.sha512(octets(prefix) + message).digest()) % N
        assert output(rom, "multiply_base", k=r) == number(signature[:32])
        h = number(hashlib.sha512(signature[:32] + key + message).digest()) % N
        job = {"key": number(key), "s": number(signature[32:64]), "h": h}
        expected = {"is_point": 1, "point": number(signature[:32])}
        assert rom.run(job, entry="expected_r").outputs == expected
    for key in (P + 1, 1 + 2**255, 2):
        assert rom.run(job | {"key": key}, entry="expected_r").outputs["is_point"] == 0


def test_every_scalar_of_a_toy_curve(write, brief_self_check):
    p, d = 101, 40

    def added(one, other):
        (x1, y1), (x2, y2) = one, other
        t = d * x1 * x2 * y1 * y2
        return (x1 * y2 + y1 * x2) * pow(1 + t, -1, p) % p, (y1 * y2 + x1 * x2) * pow(
            1 - t, -1, p
        ) % p

    def encoded(point):
        return point[1] + point[0] % 2 * 128

    everywhere = [(x, y) for x in range(p) for y in range(p)]
    points = {
        encoded(P): P
        for P in everywhere
        if (P[1] ** 2 - P[0] ** 2 - 1 - d * (P[0] * P[1]) ** 2) % p == 0
    }

    def times(k, point):
        return added(times(k - 1, point), point) if k else (0, 1)

    n = len(points) // 4
    base = next(each for each in points.values() if each[0] and times(n, each) == (0, 1))
    text = f"curve c on edwards {{ field = GF({p}); a = -1; d = {d}; n = {n}; G = {base} }}"
    rom = api.build("eddsa", "ecc256", curve=write("c.uc", text), level=1)
    for k in range(256):
        assert output(rom, "multiply_base", low=k, high=k // 3) == encoded(
            times((k + 256 * (k // 3)) % n, base)
        )
    random = Random(0)
    for key in range(256):
        s, h = random.randrange(n), random.randrange(256)
        x, y = times(h % n, points.get(key, (0, 1)))
        r = encoded(added(times(s, base), (-x % p, y)))
        assert accepts(rom, key, r, s, h) == (key in points)
        assert not accepts(rom, key, r ^ 128, s, h)


def openssl_x448(k, x):
    peer = X448PublicKey.from_public_bytes(octets(x, 56))
    return number(X448PrivateKey.from_private_bytes(octets(k, 56)).exchange(peer))


@pytest.mark.thorough
def test_x448():
    rom, random, p = built("x448", "ecc576", level="1"), Random(0), 2**448 - 2**224 - 1
    texts = re.findall(r"= (\w{112})", vector_file("X448/rfc7748.txt"))
    values = [number(bytes.fromhex(text)) for text in texts]
    jobs = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    assert len(jobs) >= 2
    for x in (5, p + 2, 2**448 - 1, random.getrandbits(448)):
        jobs += [(k, x, openssl_x448(k, x)) for k in (0, 2**448 - 1, random.getrandbits(448))]
    jobs += [(random.getrandbits(448), small_order, 0) for small_order in (0, 1, p - 1, p, p + 1)]
    for k, x, expected in jobs:
        assert output(rom, "x448", k=k, x=x) == expected


@pytest.mark.long
def test_x448_is_proved_and_hides_its_secret():
    found = built("x448", "ecc576").verify()
    assert found.passed and (found.equivalent, found.ensures) == (True, True)
    assert (found.constant_cycles, found.constant_addresses) == (True, True)
