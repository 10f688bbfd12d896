import re
from random import Random

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from support import ROOT, built, sampled

P = 2**255 - 19


def number(data):
    return int.from_bytes(data, "little")


def openssl(k, x):
    peer = X25519PublicKey.from_public_bytes(x.to_bytes(32, "little"))
    return number(X25519PrivateKey.from_private_bytes(k.to_bytes(32, "little")).exchange(peer))


@pytest.mark.parametrize("level", sampled("012s", "01"))
def test_x25519(level):
    rom, random = built("x25519", "dualfield", level=level), Random(level)
    with cryptography_vectors.open_vector_file("asymmetric/X25519/rfc7748.txt", "r") as file:
        values = [number(bytes.fromhex(text)) for text in re.findall(r"= (\w{64})", file.read())]
    assert len(values) == 9
    jobs = [tuple(values[i : i + 3]) for i in (0, 3, 6)]
    for x in (9, P + 2, 2**255 + 9, 2**256 - 1, random.getrandbits(256)):
        jobs += [(k, x, openssl(k, x)) for k in (0, 2**256 - 1, random.getrandbits(256))]
    jobs += [(random.getrandbits(256), small_order, 0) for small_order in (0, 1, P - 1, P, P + 1)]
    for k, x, expected in jobs:
        result = rom.run({"k": k, "x": x})
        assert (result.outputs, result.cycles) == ({"qx": expected}, rom.cycles)


def test_the_example_ladder_agrees_on_clamped_scalars():
    rom, k = built(ROOT / "examples/ladder.uc", "dualfield"), 2**254 + 8 * 3**150
    assert rom.run({"k": k}).outputs == {"qx": openssl(k, 9)}
    assert rom.run({"k": 0}).outputs == {"qx": 0}
