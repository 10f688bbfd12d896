"""`p256_suite` and its example, against OpenSSL."""

import runpy

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from support import OPENSSL, P256, ROOT, TOY, built, multiples, openssl_multiple, sampled
from ucurve import api

N, ECDSA = OPENSSL["p256"].group_order, ec.ECDSA(hashes.SHA256())


@pytest.fixture
def suite():
    return built("p256_suite", "microecc16", "p256", "1")


@pytest.mark.parametrize("level", sampled("012s", "1"))
def test_it_fits_and_stores_its_ladder_once(level):
    rom = built("p256_suite", "microecc16", "p256", level)
    assert rom.words <= 512 and not rom.warnings
    assert rom.run({"k": 77}, entry="ecdsa_sign_point").outputs == openssl_multiple("p256", 77)
    ladder = built("hamburg_ladder", "microecc16", "p256", level)
    assert rom.entries["ecdh"] < 1.02 * ladder.cycles
    assert rom.assembly.count("CALL hamburg_ladder") == 2


def test_both_ways_with_openssl(suite):
    device = runpy.run_path(str(ROOT / "examples/ecdsa.py"))["Device"](suite)
    theirs, ours = ec.derive_private_key(5**100, OPENSSL["p256"]), 3**150
    our_public = ec.EllipticCurvePublicNumbers(
        *device.public_key(ours), OPENSSL["p256"]
    ).public_key()
    our_public.verify(utils.encode_dss_signature(*device.sign(ours, b"hi")), b"hi", ECDSA)
    numbers = theirs.public_key().public_numbers()
    public, signature = (
        (numbers.x, numbers.y),
        utils.decode_dss_signature(theirs.sign(b"hi", ECDSA)),
    )
    assert device.verify(public, b"hi", *signature) and not device.verify(public, b"ho", *signature)
    assert device.shared_secret(ours, public) == theirs.exchange(ec.ECDH(), our_public)
    assert device.is_valid(public)
    assert not any(map(device.is_valid, [(numbers.x, numbers.y ^ 1), (0, 0), (P256, numbers.y)]))


@pytest.mark.parametrize(
    ("u1", "u2", "d"),
    [(0, 5, 7), (5, 0, 7), (3, 3, 1), (9, 4, N - 1), (14, 2, 7), (N - 14, 2, 7), (0, 0, 7)],
)
def test_exceptional_sums(suite, u1, u2, d):
    point = dict(zip("xy", openssl_multiple("p256", d).values(), strict=True))
    result = suite.run({"u1": u1, "u2": u2, **point}, entry="ecdsa_verify_point")
    total = (u1 + u2 * d) % N
    assert result.outputs == ({"qx": openssl_multiple("p256", total)["qx"]} if total else {})


def test_even_the_slowest_verification_beats_two_ladders(suite):
    every_bit = {"u1": int("55" * 32, 16), "u2": int("aa" * 32, 16)}
    point = dict(zip("xy", openssl_multiple("p256", 7).values(), strict=True))
    assert suite.run(every_bit | point, entry="ecdsa_verify_point").cycles < 2 * 1_400_416


def test_small_scalars_on_small_multiples_of_a_toy_curve():
    rom = built("p256_suite", "dualfield", TOY, "1")
    points = [None, *multiples((2, 737), -3, 1019)]
    for d in (1, 2, 3, 485, 486, 969, 970):
        for u1, u2 in ((a % 971, b % 971) for a in range(-5, 6) for b in range(-5, 6)):
            job = {"u1": u1, "u2": u2, "x": points[d][0], "y": points[d][1]}
            wanted = points[(u1 + u2 * d) % 971]
            assert rom.run(job, entry="ecdsa_verify_point").outputs == (
                {"qx": wanted[0]} if wanted else {}
            )


@pytest.mark.thorough
@pytest.mark.parametrize("curve", ["p224", "p256"])
def test_the_papers_baseline(curve):
    rom, n = built("microecc_baseline", "microecc16", curve, "1"), OPENSSL[curve].group_order
    for k in (1, 2, n - 2, n - 1, 3**100):
        result = rom.run({"k": k})
        assert (result.outputs, result.cycles) == (openssl_multiple(curve, k), rom.cycles)


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize("level", sampled("012s", "1"))
def test_one_program_for_two_curves(tmp_path, level):
    for curve in ("p224", "p256"):
        rom = api.build("hamburg_ladder", "microecc16", curve=curve, level=level, any_curve=True)
        assert rom.curves == ["p192", "p224", "p256"]
        rom.save(tmp_path / curve)
    program = (tmp_path / "p224/program.mem").read_bytes()
    assert program == (tmp_path / "p256/program.mem").read_bytes()
    for curve in ("p224", "p256"):
        assert api.load(tmp_path / curve).run({"k": 3**100}).outputs == openssl_multiple(
            curve, 3**100
        )


def test_a_program_that_no_other_curve_can_share():
    with pytest.raises(api.UserError, match="compiles differently for"):
        api.build("hamburg_ladder", "dualfield", curve="secp256k1", level=1, any_curve=True)


@pytest.mark.parametrize("entry", ["ecdh", "ecdsa_sign_point"])
@pytest.mark.parametrize("too_large", [0, N])
def test_the_suite_leaves_nothing_of_its_secret(suite, entry, too_large):
    generator = openssl_multiple("p256", 1)

    def memory_after(k):
        peer = {"x": generator["qx"], "y": generator["qy"]} if entry == "ecdh" else {}
        result = suite.run({"k": k + too_large} | peer, entry=entry)
        values = list(map(suite._contents.core.held, suite._image.target.memory_slots))
        return [None if value in result.outputs.values() else value for value in values]

    assert memory_after(3**100) == memory_after(5**80)
