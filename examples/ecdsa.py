"""ECDSA and ECDH on P-256, with `p256_suite` in the place of the FPGA.

That ROM leaves the arithmetic modulo n to its host; signing.py has one that does not. Python's
integers are not constant-time, so do not sign with this for real.

    python examples/ecdsa.py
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
        point = self._run("ecdsa_sign_point", k=private)
        return point["qx"], point["qy"]

    def is_valid(self, public: Point) -> bool:
        job = {"x": public[0], "y": public[1]}
        return self._rom.run(job, entry="validate_public_key").status == "ok"

    def shared_secret(self, private: int, peer: Point) -> bytes:
        return self._run("ecdh", k=private, x=peer[0], y=peer[1])["qx"].to_bytes(32)

    def sign(self, private: int, message: bytes) -> tuple[int, int]:
        while True:
            k = random_scalar()
            r = self._run("ecdsa_sign_point", k=k)["qx"] % N
            s = pow(k, -1, N) * (digest(message) + r * private) % N
            if r and s:
                return r, s

    def verify(self, public: Point, message: bytes, r: int, s: int) -> bool:
        if not (0 < r < N and 0 < s < N):
            return False
        w = pow(s, -1, N)
        job = {"u1": digest(message) * w % N, "u2": r * w % N, "x": public[0], "y": public[1]}
        result = self._rom.run(job, entry="ecdsa_verify_point")
        return result.status == "ok" and result.outputs["qx"] % N == r

    def _run(self, entry: str, **inputs: int) -> dict[str, int]:
        result = self._rom.run(inputs, entry=entry)
        if result.status != "ok":
            raise ValueError(f"{entry}: {result.error or result.status}")
        return result.outputs


def random_scalar() -> int:
    return 1 + secrets.randbelow(N - 1)


def digest(message: bytes) -> int:
    return int.from_bytes(hashlib.sha256(message).digest())


def main() -> None:
    device = Device(api.build("p256_suite", "microecc16", level=1))
    alice, bob = random_scalar(), random_scalar()
    alices, bobs = device.public_key(alice), device.public_key(bob)
    signature = device.sign(alice, b"hello")
    print("the keys are valid:", device.is_valid(alices) and device.is_valid(bobs))
    print("the signature holds:", device.verify(alices, b"hello", *signature))
    print("it holds for another text:", device.verify(alices, b"hullo", *signature))
    agree = device.shared_secret(alice, bobs) == device.shared_secret(bob, alices)
    print("both have one secret:", agree)


if __name__ == "__main__":
    main()
