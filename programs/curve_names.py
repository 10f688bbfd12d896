"""The names that standards and other tools give to the built-in curves."""

import re

STANDARD_NAMES: dict[str, tuple[str, ...]] = {
    "p192": ("NIST P-192", "secp192r1", "prime192v1", "ansix9p192r1"),
    "p224": ("NIST P-224", "secp224r1", "ansip224r1", "ansix9p224r1"),
    "p256": ("NIST P-256", "secp256r1", "prime256v1", "ansix9p256r1"),
    "p384": ("NIST P-384", "secp384r1", "ansip384r1", "ansix9p384r1"),
    "p521": ("NIST P-521", "secp521r1", "ansip521r1", "ansix9p521r1"),
    "secp256k1": ("ansip256k1", "ansix9p256k1"),
    "brainpoolP256r1": (),
    "brainpoolP384r1": (),
    "curve25519": ("X25519",),
    "curve448": ("X448",),
    "ed25519": ("edwards25519",),
    "k163": ("NIST K-163", "sect163k1", "ansit163k1", "ansix9t163k1"),
    "b163": ("NIST B-163", "sect163r2", "ansit163r2", "ansix9t163r2"),
    "k233": ("NIST K-233", "sect233k1", "ansit233k1", "ansix9t233k1"),
    "b233": ("NIST B-233", "sect233r1", "ansit233r1", "ansix9t233r1"),
    "k283": ("NIST K-283", "sect283k1", "ansit283k1", "ansix9t283k1"),
    "b283": ("NIST B-283", "sect283r1", "ansit283r1", "ansix9t283r1"),
    "gaudry_schost": (),
}
"""Each curve's other names. `P-256` and `nistp256` are only spellings, and need no entry."""


def prelude_name(name: str) -> str | None:
    """The built-in curve that `name` stands for. Letter case, `-`, `_` and spaces do not count."""
    for curve, others in STANDARD_NAMES.items():
        if _plain(name) in map(_plain, (curve, *others)):
            return curve
    return None


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()
