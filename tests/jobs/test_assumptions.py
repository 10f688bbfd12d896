"""A job that breaks what its program assumes is not `ok`, and no error shows a secret."""

import shutil

import pytest
from support import TOY, built, multiples
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")
DIVISION = "program div(x: field, y: field) -> (r: field)\n requires y != 0\n ensures r * y == x\n"
NEGATION = "program f({}) -> (r: field) on weierstrass ensures r == (-{}).y {{ r = -{} }}"
KEY = "0x1c0ffee1c0ffee"


@pytest.fixture
def build(write):
    return lambda text, **options: api.build(
        write("f.uc", text), "dualfield", curve=TOY, level=1, **options
    )


@pytest.mark.parametrize("command", [["run"], ["run", "--trace"], ["cosim"]])
def test_a_job_that_breaks_requires_is_an_error(build, ucurve, tmp_path, tool, command):
    if command == ["cosim"]:
        tool("vvp")
        command = ["cosim", "--simulator", "icarus"]
    build(DIVISION + "{ r = x / y }").save(tmp_path / "rom")
    done = ucurve(*command, "rom", "x=6", "y=0", status=1)
    assert "error after" in done.stdout
    assert "sources/f.uc:2:11: the job breaks `requires y != 0`" in done.stderr


def test_the_rom_has_the_first_word_and_routines_take_anything(build):
    rom = build(DIVISION + "{ reject if x == 1; r = x / y }")
    statuses = [rom.run({"x": x, "y": y}).status for x, y in [(6, 3), (6, 0), (1, 0)]]
    assert statuses == ["ok", "error", "rejected"]
    assert rom.run({"x": 6, "y": 0}).outputs == {}
    routine = build(DIVISION.replace("program", "formula") + "{ r = x / y }", routine="div")
    assert routine.run({"x": 6, "y": 0}).outputs == {"r": 0}


@pytest.mark.parametrize(
    ("parts", "names"),
    [
        (("x: field, y: field", "(x, y)", "y"), ["x", "y"]),
        (("P: affine", "P", "P.y"), ["P.X", "P.Y"]),
        (("T: affine[1]", "T[0]", "T[0].y"), ["T[0].X", "T[0].Y"]),
        (("P: jacobian", "P", "P.y"), ["P.X", "P.Y", "P.Z"]),
    ],
)
def test_a_point_off_the_curve_is_an_error(build, parts, names):
    rom = build(NEGATION.format(*parts))
    assert rom.run(dict(zip(names, (2, 737, 1), strict=False))).outputs == {"r": 1019 - 737}
    result = rom.run(dict(zip(names, (2, 738, 1), strict=False)))
    assert f"the point ({', '.join(names)}) is not on toy" in result.error


def test_a_rom_runs_without_its_sources_but_says_so(build, ucurve, tmp_path):
    build(DIVISION + "{ r = x / y }").save(tmp_path / "rom")
    shutil.rmtree(tmp_path / "rom/sources")
    assert "`requires` is not checked" in ucurve("run", "rom", "x=6", "y=3", "r=2").stderr


def test_half_a_kummer_point_is_refused(write):
    rom = api.build("kummer_ladder", "kummer-a3-w136")
    with pytest.raises(
        api.UserError, match=r"(?s)jobs.csv:2.*gives x, y, z, t, but not wy, wz, wt"
    ):
        list(rom.run_jobs(write("jobs.csv", "k,x,y,z,t\n5,1,2,3,4\n")))
    whole = {"k": 5, "x": 12, "y": 2, "z": 3, "t": 4, "wy": 6, "wz": 4, "wt": 3}
    assert "is not on gaudry_schost" in rom.run(whole).error


def test_each_point_takes_its_defaults_on_its_own(build):
    ports = "x: field = G.x, y: field = G.y, u: field = G.x, v: field = G.y, c: field = 5"
    rom = build(
        f"program f({ports}, P: affine = G) -> (r: field) {{ r = x + y + u + v + c + P.y }}"
    )
    x, y = list(multiples((2, 737), -3, 1019))[1]
    assert rom.run({"u": x, "v": y}).outputs == {"r": (739 + x + y + 5 + 737) % 1019}
    assert rom.run({"c": 0}).outputs == {"r": (2 * 739 + 737) % 1019}
    for job, missing in [({"x": x}, "y"), ({"x": x, "y": y, "v": y}, "u"), ({"P.X": 2}, "P.Y")]:
        with pytest.raises(api.UserError, match=f"but not {missing}\n"):
            rom.run(job)


@pytest.mark.parametrize("entry", ["validate_public_key", "ecdh", "ecdsa_verify_point"])
def test_a_peers_key_has_no_default(write, entry):
    rom = api.build("p256_suite", "dualfield", curve=TOY, program=entry, level=1)
    scalars = {"ecdh": {"k": 5}, "ecdsa_verify_point": {"u1": 1, "u2": 2}}.get(entry)
    with pytest.raises(api.UserError, match="the input `x` has no value"):
        list(rom.run_jobs(write("jobs.csv", "name,x,y\npeer,,\n"), scalars))


@pytest.mark.parametrize(
    "text",
    [
        f"k,x,y\n{KEY},1,zz\n",
        f"k,x,y\n{KEY[2:]},1,2\n",
        f"k,x,y\n{KEY}g,1,2\n",
        f"k,x,y\n1,{KEY[2:]},2\n",
        f"k,x,y\n{KEY * 5},1,2\n",
        f"k,x,y\n{KEY},1\n",
        f"k,x,y\n{KEY},1,\n",
        f"k,status\n1,{KEY}\n",
        f'k,x,y\n"{KEY},1,2\n1\n2\n',
        f"{KEY},1,2\n",
        f"k,{KEY}\nx,1\n",
        f"k={KEY}\n",
        "k\nc0ffeec0ffee\n",
        "k\nwPc0ffeeAbC+/9==\n",
        "k\n1c 0f fe e1 c0 ff ee\n",
        f'{{"k": "{KEY}", "x": 1.5}}',
        f'{{"k": "{KEY}", "z": 1}}',
        f'{{"k": {KEY}}}',
        f'{{"{KEY}": "k"}}',
        f'["{KEY}"]',
    ],
)
def test_an_error_in_a_job_file_shows_no_value(write, text):
    rom = built("coz_ladder", "dualfield", TOY, "1")
    with pytest.raises(api.UserError, match=r"jobs:\d:\d+") as caught:
        list(rom.run_jobs(write("jobs", text)))
    assert "c0" not in str(caught.value).partition("jobs:")[2]
    assert "***" in str(caught.value) or "** **" in str(caught.value)


def test_a_misspelt_name_is_still_shown(write, ucurve):
    rom = built("coz_ladder", "dualfield", TOY, "1")
    with pytest.raises(api.UserError, match=r"(?s)no input or output `qz`.*\| k,qz\n"):
        list(rom.run_jobs(write("jobs.csv", "k,qz\n1,2\n")))


@pytest.mark.parametrize("argument", [KEY, f"k={KEY[2:]}"])
def test_an_error_in_an_argument_shows_no_value(ucurve, tmp_path, argument):
    built("coz_ladder", "dualfield", TOY, "1").save(tmp_path / "rom")
    assert "c0ffee" not in ucurve("run", "rom", argument, status=2).stderr
