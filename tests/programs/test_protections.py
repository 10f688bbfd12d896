"""The programs of Lucas and Tisserand, and what their parameters do."""

import re
from functools import cache
from random import Random

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from support import OPENSSL, TOY, multiples, openssl_multiple, sampled
from traces import traced
from ucurve import api

UNIFORM = ["uniform_jacobian", "uniform_projective"]
IN_BOTH_FIELDS = [
    *("double_add", "double_add_always", "montgomery_ladder", "naf"),
    *("protected_naf", "coz_protected_naf", "coz_protected_naf_regular"),
]
POINTS = [None, *multiples((2, 737), -3, 1019)]
ORDER_25519 = 2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
JOB = {"k": 748, "z": 77, "r": 9, "noise[0]": 300, "noise[1]": 411, "coins": 341, "kr": 170}
THOROUGH, LONG = pytest.mark.thorough, pytest.mark.long

pytestmark = pytest.mark.usefixtures("brief_self_check")


def build(name, settings="", target="dualfield", curve=TOY):
    return cached_build(name, settings, target, curve)


@cache
def cached_build(name, settings, target, curve):
    parameters = dict(setting.split("=") for setting in settings.split())
    curve = None if name == "x25519_verified" else curve
    level = "s" if len(parameters) > 3 and "blinding" in parameters else 1  # or it may not fit
    return api.build(name, target, curve=curve, level=level, parameters=parameters)


def run(rom, random, **inputs):
    """Runs a job with seeded values for the random inputs."""
    ports = rom._image.entries[0].inputs
    drawn = {port.name: random.getrandbits(port.bits) for port in ports if port.random}
    drawn |= {"z": 1 + drawn["z"] // 2} if "z" in drawn else {}  # below p, and not 0
    return rom.run(drawn | inputs)


def point(result):
    return tuple(result.outputs.values())


def products_in(trace, text):
    steps = enumerate(trace.steps)
    return [number for number, step in steps if step.opcode == "MUL" and text in step.source]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *sampled([(name, "") for name in UNIFORM], slice(0)),
        pytest.param("uniform_projective", "blinding=4 d=2", marks=THOROUGH),
        pytest.param("uniform_jacobian", "blinding=4 random_z=0", marks=LONG),
    ],
)
def test_every_scalar_of_a_toy_curve(name, settings):
    rom, random = build(name, settings), Random(name)
    for k in range(1, 971):
        blinding = {"r": random.randrange(16)} if settings else {}
        assert point(run(rom, random, k=k, **blinding)) == POINTS[k]
    for bad in ({"k": 0}, {"k": 971}, {"k": 5, "x": 2, "y": 736}):
        assert run(rom, random, **bad).status == "rejected"


@pytest.mark.thorough
def test_every_blinding_of_the_scalars_near_a_multiple_of_n():
    rom, random = build("uniform_projective", "blinding=4 d=2"), Random(0)
    for k in (1, 2, 3, 485, 486, 968, 969, 970):
        results = [run(rom, random, k=k, r=r) for r in range(16)]
        assert set(map(point, results)) == {POINTS[k]}
        assert len({result.cycles for result in results}) > 3


@pytest.mark.parametrize(
    ("name", "target", "curve", "settings"),
    [
        pytest.param("uniform_jacobian", "microecc16", "p256", "blinding=64", marks=THOROUGH),
        pytest.param("uniform_jacobian", "dualfield", "secp256k1", "verify=ends", marks=LONG),
        pytest.param("uniform_projective", "microecc32", "p224", "policy=recompute", marks=LONG),
    ],
)
def test_full_size_curves_against_openssl(name, target, curve, settings):
    rom, n, random = build(name, settings, target, curve), OPENSSL[curve].group_order, Random(name)
    for k in (1, 2, n - 1, random.randrange(n)):
        assert run(rom, random, k=k).outputs == openssl_multiple(curve, k)


def test_the_time_shows_the_weight_of_the_key_and_no_more():
    rom, random = build("uniform_jacobian"), Random(0)
    cycles = [run(rom, random, k=k).cycles for k in (0b1000000011, 0b1110000000, 0b1110000001)]
    assert cycles[0] == cycles[1] < cycles[2]


@pytest.mark.parametrize(
    ("settings", "coins", "verified"),
    sampled(
        [
            ("", 0, 9),
            ("d=4", 0, 2),
            ("verify=random_steps", 0b100100101, 4),
            ("verify=ends", 0, 0),
        ],
        slice(1),
    ),
)
def test_which_doublings_are_verified(settings, coins, verified):
    trace = traced(build("uniform_jacobian", settings), JOB | {"coins": coins})
    assert point(trace.result) == POINTS[748]
    assert len(products_in(trace, "M = P.X * T")) == verified


@pytest.mark.parametrize("name", sampled(UNIFORM, slice(1), LONG))
def test_every_zeroed_product_is_noticed(name):
    rom = build(name)
    products = products_in(traced(rom, JOB | {"k": 5}), ";")
    assert len(products) == 3 * 16
    for number in products[16:]:  # a doubling, and the addition that nothing follows
        assert traced(rom, JOB | {"k": 5}, {number: 0}).result.status == "rejected"


@pytest.mark.parametrize(
    ("settings", "status"), sampled([("", "rejected"), ("counter=0", "ok")], slice(1))
)
def test_only_the_counter_notices_a_wrong_key_bit(settings, status):
    rom = build("uniform_jacobian", settings)
    steps = enumerate(traced(rom, JOB).steps)
    *_, last_read = (n for n, s in steps if (s.opcode, s.source) == ("IADD", "bit = t[0][i]"))
    assert traced(rom, JOB, {last_read: 1}).result.status == status


def with_a_fault(policy, inputs=JOB):
    """A run without one, and a run in which a product of the second doubling is wrong."""
    rom = build("uniform_jacobian", "" if policy == "stop" else f"policy={policy}")
    clean = traced(rom, inputs)
    return clean, traced(rom, inputs, {products_in(clean, "WW = W^2")[2]: 123})


def test_the_policy_stop():
    clean, faulty = with_a_fault("stop")
    assert faulty.result.status == "rejected"
    assert faulty.result.cycles < clean.result.cycles / 2


@pytest.mark.parametrize(("policy", "is_wiped"), sampled([("stop", False), ("erase", True)], []))
def test_only_the_policy_erase_wipes_a_build_that_opts_out(policy, is_wiped):
    options = {"curve": TOY, "level": 1, "parameters": {"policy": policy}}
    rom = api.build("uniform_jacobian", "dualfield", wipe=False, **options)
    faulty = traced(rom, JOB, {products_in(traced(rom, JOB), "WW = W^2")[2]: 123})
    assert faulty.result.status == "rejected"
    assert (JOB["noise[1]"] not in faulty.memory) == is_wiped


@pytest.mark.parametrize("policy", sampled(["stop", "erase"], ["stop"]))
def test_a_failed_check_leaves_nothing_of_any_secret(policy):
    _, one = with_a_fault(policy)
    _, other = with_a_fault(policy, {"k": 601, "z": 5, "noise[0]": 1, "noise[1]": 2})
    assert one.result.status == other.result.status == "rejected"
    assert one.memory == other.memory

    rom = build("uniform_jacobian", "" if policy == "stop" else f"policy={policy}")
    half_x, half_y = POINTS[748 * 486 % 971]
    same_result = traced(rom, JOB), traced(rom, JOB | {"k": 2, "x": half_x, "y": half_y, "z": 9})
    assert point(same_result[0].result) == POINTS[748]
    assert same_result[0].memory == same_result[1].memory


@pytest.mark.thorough
def test_the_policy_recompute():
    clean, faulty = with_a_fault("recompute")
    assert point(faulty.result) == POINTS[748]
    assert faulty.result.cycles > 1.8 * clean.result.cycles

    doublings = products_in(faulty, "WW = W^2")
    rom, twice = build("uniform_jacobian", "policy=recompute"), [doublings[2], doublings[-1]]
    assert traced(rom, JOB, dict.fromkeys(twice, 123)).result.status == "alarm"


@pytest.mark.thorough
def test_a_second_attempt_does_not_trust_a_key_that_has_changed():
    rom = build("uniform_jacobian", "policy=recompute")
    midway = products_in(traced(rom, JOB), "WW = W^2")[2]
    assert traced(rom, JOB, key_changes={midway: 749}).result.status == "alarm"


@pytest.mark.thorough
def test_the_policy_random_key():
    def faulty(**inputs):
        result = with_a_fault("random_key", JOB | inputs)[1].result
        assert result.status == "alarm"
        return result.cycles

    assert faulty(k=0b1000000000) == faulty(k=0b1000011111)
    assert faulty(kr=0) < faulty(kr=0b11111)


def openssl_x25519(k, x):
    peer = X25519PublicKey.from_public_bytes(x.to_bytes(32, "little"))
    secret = X25519PrivateKey.from_private_bytes(k.to_bytes(32, "little")).exchange(peer)
    return int.from_bytes(secret, "little")


@pytest.mark.parametrize(
    "settings",
    [
        "",
        pytest.param("blinding=32 d=3", marks=THOROUGH),
        *sampled(
            [
                "guard=0 counter=0 random_z=0 verify=never",
                "twist=0 policy=erase verify=ends",
                "blinding=64 policy=recompute verify=random_steps d=3",
                "blinding=1 policy=random_key verify=random_steps d=3",
            ],
            slice(0),
            rest=LONG,
        ),
    ],
)
def test_x25519_verified(settings):
    rom, random = build("x25519_verified", settings), Random(settings)
    with cryptography_vectors.open_vector_file("asymmetric/X25519/rfc7748.txt", "r") as file:
        found = re.findall(r"= (\w{64})", file.read())
    values = [int.from_bytes(bytes.fromhex(text), "little") for text in found]
    for k, x, expected in (values[:3], values[6:]):
        assert point(run(rom, random, k=k, x=x)) == (expected,)

    on_the_twist = run(rom, random, k=values[3], x=values[4])
    is_refused = "blinding" in settings or "twist=0" in settings
    assert on_the_twist.status == "rejected" if is_refused else point(on_the_twist) == (values[5],)

    # For the first two, a ladder over all the bits would meet the point at infinity.
    for k in (4 * ORDER_25519 - 4, 5 * ORDER_25519 - 1, 0, 2**256 - 1):
        assert point(run(rom, random, k=k, x=2**255 + 9)) == (openssl_x25519(k, 9),)


P_25519 = 2**255 - 19
SMALL_ORDER = (
    0,  # of order 2, on the curve and on the twist
    1,  # of order 4
    P_25519 - 1,  # of order 4, on the twist
    0xB8495F16056286FDB1329CEB8D09DA6AC49FF1FAE35616AEB8413B7C7AEBE0,  # of order 8
    0x57119FD0DD4E22D8868E1C58C45C44045BEF839C55B1D0B1248C50A3BC959C5F,
)
SMALL_ENCODINGS = [
    x + excess + top_bit
    for x in SMALL_ORDER
    for excess in (0, P_25519)
    for top_bit in (0, 2**255)
    if x + excess < 2**255
]
KEYS_25519 = (0, 2**253, 2**252, 2**253 + 2**252, 2**256 - 1, 3**150)


def test_openssl_agrees_that_these_points_have_small_order():
    assert len(SMALL_ENCODINGS) == 14
    for x in SMALL_ENCODINGS:
        with pytest.raises(ValueError, match="shared key"):
            openssl_x25519(3**150, x)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ("", "rejected"),
        pytest.param("blinding=32 d=3", "rejected", marks=THOROUGH),
        pytest.param("twist=0 policy=erase verify=ends", "rejected", marks=LONG),
        pytest.param("policy=recompute", "alarm", marks=LONG),
        pytest.param("policy=random_key", "alarm", marks=LONG),
        pytest.param("bare=1", "ok", marks=LONG),
    ],
)
def test_the_time_of_a_point_of_small_order_shows_nothing_of_the_key(settings, status):
    rom, random = build("x25519_verified", settings), Random(0)
    for x in SMALL_ENCODINGS:
        results = [run(rom, random, k=k, x=x) for k in KEYS_25519]
        assert {(result.status, result.cycles) for result in results} == {
            (status, results[0].cycles)
        }


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("uniform_jacobian", ""),
        pytest.param("uniform_projective", "blinding=4 d=2", marks=THOROUGH),
        *sampled([(name, "random_z=1") for name in IN_BOTH_FIELDS], [], LONG),
    ],
)
def test_the_time_of_any_other_bad_input_shows_nothing_of_the_key(name, settings):
    rom, random = build(name, settings), Random(0)
    bad_inputs = [{"x": 2, "y": 736}, {"x": 0, "y": 0}]
    if "naf" not in name:  # these test the host's z after a recoding whose time is `leaky` anyway
        bad_inputs.append({"z": 0})
    for bad in bad_inputs:
        results = [run(rom, random, k=k, **bad) for k in (1, 2, 255, 485, 486, 748, 970)]
        assert {(result.status, result.cycles) for result in results} == {
            ("rejected", results[0].cycles)
        }


@pytest.mark.parametrize(
    "settings",
    sampled(
        ["d=0", "d=2 verify=ends", "verify=stop", "policy=9", "blinding=5", "bare=2"], slice(2)
    ),
)
def test_parameters_that_make_no_sense_are_refused(settings):
    with pytest.raises(api.UserError, match=f"`{settings.split()[0].replace('=', ' = ')}`"):
        build("uniform_jacobian", settings)
