"""Whole protocols: ECDSA on each curve, and the other programs that a host drives."""

from random import Random

from ucurve import api
from ucurve.language import load_curve

from .harness import Build, exact, roms, table

TARGETS = {
    "p192": "ecc256",
    "p224": "ecc256",
    "p256": "ecc256",
    "secp256k1": "ecc256",
    "brainpoolP256r1": "ecc256",
    "p384": "ecc384",
    "brainpoolP384r1": "ecc384",
    "p521": "ecc576",
}
OTHERS = [
    Build("ecdsa", "microecc16", "p256", more={"program": "sign"}),
    Build("fixed_base", "microecc16", "p256"),
    Build("fixed_base", "ecc256", "p256"),
    Build("eddsa", "ecc256"),
    Build("eddsa_points", "engine25519"),
    Build("x25519", "ecc256"),
    Build("x448", "ecc576"),
]


def accepted(rom: api.Rom, entry: str, **inputs: int) -> api.Result:
    result = rom.run(inputs, entry=entry)
    assert result.status == "ok"
    return result


def ecdsa_verification(rom: api.Rom, curve: str) -> int:
    n, random = load_curve(curve).order, Random(0)
    assert n
    d, k, e = (random.randrange(1, n) for _ in range(3))
    x, y = accepted(rom, "public_key", d=d).outputs.values()
    signature = accepted(rom, "sign", d=d, k=k, e=e).outputs
    return accepted(rom, "verify", e=e, x=x, y=y, **signature).cycles


def eddsa_verification(rom: api.Rom) -> int:
    random = Random(0)
    k, nonce, h_low, h_high = (random.getrandbits(256) for _ in range(4))
    key, r = (accepted(rom, "multiply_base", low=x, high=0).outputs["point"] for x in (k, nonce))
    h = {"h_low": h_low, "h_high": h_high}
    s = accepted(rom, "respond", r_low=nonce, r_high=0, k=k, **h).outputs["s"]
    return accepted(rom, "verify", key=key, r=r, s=s, **h).cycles


@exact
def signing() -> str:
    (rom,) = roms([Build("ecdsa", "ecc256", "p256")])
    return f"{rom.entries['sign']:,}"


@exact
def ecdsa() -> str:
    built = roms(Build("ecdsa", target, curve) for curve, target in TARGETS.items())
    rows: list[list[object]] = []
    for (curve, target), rom in zip(TARGETS.items(), built, strict=True):
        cycles = rom.entries | {"verify": ecdsa_verification(rom, curve)}
        rows.append([curve, target, *cycles.values(), rom.words])
    return table(
        ["`ecdsa` on", "target", *(f"`{name}`" for name in built[0].entries), "words"], rows
    )


@exact
def others() -> str:
    rows: list[list[object]] = []
    for build, rom in zip(OTHERS, roms(OTHERS), strict=True):
        for name, cycles in rom.entries.items():
            figure = cycles or eddsa_verification(rom)
            rows.append(
                [f"`{build.source}`", f"`{name}`", rom.curve, rom.target, figure, rom.words]
            )
    return table(["source", "entry", "curve", "target", "cycles", "words of the ROM"], rows)
