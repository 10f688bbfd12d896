from functools import cache
from random import Random

import pytest
from binary_curves import ORDERS, TOY_ORDER, times, toy_multiples
from support import BINARY_TOY, TOY_FIELD, built, nist_key_pairs, sampled
from ucurve import api


@cache
def toy_rom():
    return api.build("ld_ladder", "picoblaze-d82", curve=BINARY_TOY, level=1, overrides=TOY_FIELD)


def point(result):
    return tuple(result.outputs.values())


def check_key_pairs(rom, curve, count=10, **options):
    for d, x, y in nist_key_pairs(f"{curve[0].upper()}-163")[:count]:
        result = rom.run({"k": d}, **options)
        assert point(result) == (x, y)
        assert options or result.cycles == rom.cycles


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize(("count", "most"), sampled([(2, 9_500), (1, 14_500)], []))
def test_the_promised_cycles(count, most):
    rom = api.build("ld_ladder", "picoblaze-d82", overrides={"controller.count": count})
    assert rom.curve == "b163" and rom.cycles <= most
    check_key_pairs(rom, "b163", 10 if count == 2 else 2)


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize(
    ("target", "curve", "level", "overrides"),
    [
        ("picoblaze-d1", "b163", "1", {}),
        ("picoblaze-d82", "k163", "0", {"datapath.digit": 16, "controller.kind": "kcpsm6"}),
        ("dualfield", "b163", "1", {}),
        pytest.param(
            "picoblaze-d1", "k163", "s", {"controller.count": 1}, marks=pytest.mark.thorough
        ),
    ],
)
def test_other_machines(target, curve, level, overrides):
    rom = api.build("ld_ladder", target, curve=curve, level=level, overrides=overrides)
    check_key_pairs(rom, curve, 2)


def test_k163_in_every_mode_and_at_the_edges():
    rom, n = built("ld_ladder", "picoblaze-d82", "k163", "1"), ORDERS["k163"]
    assert not rom.warnings
    check_key_pairs(rom, "k163")
    for mode in ("normal", "split", "verify", "both"):
        check_key_pairs(rom, "k163", 2, mode=mode)
    for k in (1, 2, n // 2):
        (x, y), opposite = point(rom.run({"k": k})), rom.run({"k": n - k})
        assert (point(opposite), opposite.cycles) == ((x, x ^ y), rom.cycles)
        for scalar in (k, n - k):
            assert point(rom.run({"k": scalar}, mode="verify")) == point(rom.run({"k": scalar}))
    assert point(rom.run({"k": 1}))[0] == 0x2FE13C0537BBC11ACAA07D793DE4E6D5E5C94EEE8


@pytest.mark.parametrize("entry", ["ld_ladder", "ld_ladder_verified"])
def test_every_scalar_of_a_small_curve(entry):
    rom = toy_rom()
    cycles = rom.run({"k": 1}, entry=entry).cycles
    for k in range(1024):
        result = rom.run({"k": k}, entry=entry)
        if 0 < k < TOY_ORDER:
            assert (point(result), result.cycles) == (toy_multiples()[k], cycles)
        else:
            assert result.status == "rejected"


def test_only_points_of_order_n_are_taken():
    rom, random, on_curve = toy_rom(), Random(1), []
    for x in [0, *random.sample(range(2048), 60)]:
        right = times(times(x, x), x ^ 1) ^ 22
        ys = [y for y in range(2048) if times(y, y ^ x) == right]
        on_curve += [(x, y) in toy_multiples() for y in ys]
        for y in [*ys, random.randrange(2048)]:
            result = rom.run({"k": 5, "x": x, "y": y})
            if (x, y) in toy_multiples():
                assert point(result) == toy_multiples()[5 * toy_multiples().index((x, y)) % 1009]
            else:
                assert result.status == "rejected"
                for entry in ("ld_ladder", "ld_ladder_verified"):
                    others = (rom.run({"k": k, "x": x, "y": y}, entry=entry) for k in (1, 1008))
                    assert len({(other.status, other.cycles) for other in others}) == 1
    assert set(on_curve) == {True, False}


@pytest.mark.parametrize("k", [1, 2, 700, TOY_ORDER - 1])
def test_exceptional_splits_are_drawn_again(k):
    half = k * pow(2, -1, TOY_ORDER) % TOY_ORDER
    for first in (0, k, half, TOY_ORDER, 1, TOY_ORDER - 1, 123):
        assert point(toy_rom().run({"k": k, "k1": first}, mode="both")) == toy_multiples()[k]


@pytest.mark.parametrize("k", [0, TOY_ORDER, TOY_ORDER + 1])
def test_splitting_hides_no_bad_scalar(k):
    assert toy_rom().run({"k": k}, mode="split").status == "rejected"


def test_verification_catches_a_corrupted_constant(tmp_path):
    toy_rom().save(tmp_path)
    root_b = next(f"{c:03X}" for c in range(2048) if times(c, c) == 22)
    data = (tmp_path / "data.mem").read_text()
    (tmp_path / "data.mem").write_text(data.replace(root_b, "123"))
    rom, job = api.load(tmp_path), {"k": 700}
    assert point(rom.run(job)) != toy_multiples()[700]
    assert rom.run(job, mode="verify").status == "alarm"
    assert rom.run(job | {"k1": 333}, mode="both").status == "alarm"


def test_mode_both_verifies_the_parts_if_the_rom_can():
    job, options = {"k": 700, "k1": 333}, {"curve": BINARY_TOY, "overrides": TOY_FIELD, "level": 1}
    entries = ["ld_ladder", "ld_ladder_join_verified"]
    only_sum = api.build("ld_ladder", "picoblaze-d82", program=entries, **options)
    quick, full = only_sum.run(job, mode="both"), toy_rom().run(job, mode="both")
    assert point(quick) == point(full) == toy_multiples()[700]
    assert quick.cycles < toy_rom().run({"k": 700}, mode="verify").cycles + 100 < full.cycles
