"""ECDSA and ECDH on P-256, with the simulated `ecdsa` ROM in the place of the FPGA.

The host only hashes, and draws the random numbers.

    python examples/signing.py
"""

import hashlib
import secrets

from ucurve import api

N = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
Point = tuple[int, int]


class Device:
    def __init__(self, rom: api.Rom) -> None:
        self._rom = rom

    def public_key(self, private: int) -> Point:
        point = self._run("public_key", d=private)
        return point["qx"], point["qy"]

    def shared_secret(self, private: int, peer: Point) -> bytes:
        return self._run("ecdh", d=private, x=peer[0], y=peer[1])["qx"].to_bytes(32)

    def sign(self, private: int, message: bytes) -> tuple[int, int]:
        signature = self._run("sign", d=private, k=random_scalar(), e=digest(message))
        return signature["r"], signature["s"]

    def verify(self, public: Point, message: bytes, r: int, s: int) -> bool:
        job = {"e": digest(message), "r": r, "s": s, "x": public[0], "y": public[1]}
        return self._rom.run(job, entry="verify").status == "ok"

    def _run(self, entry: str, **inputs: int) -> dict[str, int]:
        result = self._rom.run(inputs, entry=entry)
        if result.status != "ok":
            raise ValueError(f"{entry}: {result.error or result.status}")
        return result.outputs


def random_scalar() -> int:
    return 1 + secrets.randbelow(N - 1)


def digest(message: bytes) -> int:
    """SHA-256 has as many bits as n, so none is cut off."""
    return int.from_bytes(hashlib.sha256(message).digest())


def main() -> None:
    device = Device(api.build("ecdsa", "ecc256", curve="p256", level=1))
    alice, bob = random_scalar(), random_scalar()
    alices, bobs = device.public_key(alice), device.public_key(bob)
    signature = device.sign(alice, b"hello")
    print("the signature holds:", device.verify(alices, b"hello", *signature))
    print("it holds for another text:", device.verify(alices, b"hullo", *signature))
    agree = device.shared_secret(alice, bobs) == device.shared_secret(bob, alices)
    print("both have one secret:", agree)


if __name__ == "__main__":
    main()
