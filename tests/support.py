"""Independent references, and builds that several tests share."""

import re
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import patch

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from ucurve import api
from ucurve.workflows.building.selfcheck import _MOST_JOBS as ALL_JOBS

ROOT = Path(__file__).parent.parent
TOY = ROOT / "examples" / "toy.uc"
BINARY_TOY = ROOT / "tests" / "programs" / "binary_toy.uc"
TOY_FIELD = {"datapath.polynomial": [11, 2, 0]}
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
PRIMES = {"p192": 2**192 - 2**64 - 1, "p224": 2**224 - 2**96 + 1, "p256": P256}
OPENSSL = {
    "p192": ec.SECP192R1(),
    "p224": ec.SECP224R1(),
    "p256": ec.SECP256R1(),
    "p384": ec.SECP384R1(),
    "p521": ec.SECP521R1(),
    "secp256k1": ec.SECP256K1(),
    "brainpoolP256r1": ec.BrainpoolP256R1(),
    "brainpoolP384r1": ec.BrainpoolP384R1(),
}


@cache
def built(source, target, curve=None, level="2"):
    with patch(
        "ucurve.workflows.building.selfcheck._MOST_JOBS", ALL_JOBS
    ):  # whichever test comes first
        return api.build(source, target, curve=curve, level=level)


def openssl_multiple(curve, k):
    point = ec.derive_private_key(k, OPENSSL[curve]).public_key().public_numbers()
    return {"qx": point.x, "qy": point.y}


def openssl_shared_x(curve, k, x, y):
    peer = ec.EllipticCurvePublicNumbers(x, y, OPENSSL[curve]).public_key()
    return int.from_bytes(ec.derive_private_key(k, OPENSSL[curve]).exchange(ec.ECDH(), peer))


def nist_key_pairs(section):
    """(d, Qx, Qy) from the FIPS 186-3 key pair vectors, for a section such as P-256."""
    path = "asymmetric/ECDSA/FIPS_186-3/KeyPair.rsp"
    with cryptography_vectors.open_vector_file(path, "r") as file:
        text = re.split(r"\[[PKB]-\d+\]", file.read().split(f"[{section}]")[1])[0]
    found = re.findall(r"d = (\w+)\s+Qx = (\w+)\s+Qy = (\w+)", text)
    assert len(found) == 10
    return [tuple(int(number, 16) for number in pair) for pair in found]


def multiples(point, a, p):
    """P, 2P, 3P, ... up to the last finite one, on y^2 = x^3 + ax + b, by the schoolbook law."""
    (x1, y1), (x2, y2) = point, point
    yield point
    while (x2, y2) != (x1, -y1 % p):
        slope = (
            (3 * x1**2 + a) * pow(2 * y1, -1, p) if x1 == x2 else (y2 - y1) * pow(x2 - x1, -1, p)
        )
        x2 = (slope**2 - x1 - x2) % p
        y2 = (slope * (x1 - x2) - y1) % p
        yield x2, y2


def mnemonics(rom):
    return re.findall(r"^ {8}([A-Z]+)", rom.assembly, re.M)


def cases(path):
    """A case file holds sources, each under a line `=== name [options]`."""
    parts = re.split(r"^=== (.*)\n", path.read_text("utf-8"), flags=re.M)[1:]
    return list(zip(parts[::2], parts[1::2], strict=True))


def target_in(name):
    """The target that a case's name mentions."""
    return next(
        iter(re.findall(r"dualfield|kcpsm\d|picoblaze-d\d+|kummer-a\d-w\d+", name)), "microecc16"
    )


def random_words(depth, width):
    """Seeded. The first is all ones, so that no bit can be lost unnoticed."""
    random = Random(depth * width)
    return [(1 << width) - 1, *(random.getrandbits(width) for _ in range(depth - 1))]


def sampled(cases, quick, rest=pytest.mark.thorough):
    """Parameters, of which `make test` runs only those that `quick` lists or picks by a slice."""
    cases = list(cases)
    chosen = cases[quick] if isinstance(quick, slice) else quick
    parameters = []
    for case in cases:
        values = case if isinstance(case, tuple) else [case]
        parameters.append(pytest.param(*values, marks=[] if case in chosen else [rest]))
    return parameters
