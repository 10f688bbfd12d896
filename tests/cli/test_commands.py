import pytest
from support import ROOT, TOY, openssl_multiple


def test_the_main_job(ucurve):
    (built,) = ucurve(
        "build", "hamburg_ladder", "-t", "microecc16", "-c", "p256", "-o", "rom", "--json"
    ).records
    (run,) = ucurve("run", "rom", f"k={3**150}", "--json").records
    expected = {name: hex(value) for name, value in openssl_multiple("p256", 3**150).items()}
    assert (run["status"], run["outputs"], run["cycles"]) == ("ok", expected, built["cycles"])
    (refused,) = ucurve("run", "rom", "k=0", "--json", status=1).records
    assert (refused["status"], refused["outputs"]) == ("rejected", {})


@pytest.mark.thorough
def test_a_users_own_core(ucurve, tmp_path):
    core = ROOT / "examples/mycore.toml"
    ucurve(
        "build", "coz_ladder", "-t", core, "-c", "P-224", "-O1", "-p", "cycles.add=20", "-o", "rom"
    )
    ucurve(
        "run", "rom", "k=77", *(f"{name}={v}" for name, v in openssl_multiple("p224", 77).items())
    )
    lines = (tmp_path / "rom/program.mem").read_text().split()
    assert (len(lines), len(lines[0])) == (1024, 7)
    (tmp_path / "again.asm").write_text(ucurve("disasm", "rom/program.mem", "-t", core).stdout)
    ucurve("asm", "again.asm", "-t", "rom")
    assert (tmp_path / "build/again/program.mem").read_text().split() == lines


def test_results_and_remarks_go_to_their_own_streams(ucurve, write):
    ucurve("build", TOY, "-t", "dualfield", "-o", "rom")
    done = ucurve("run", "rom", "y=2", "--inputs", write("jobs.csv", "x,r\n1,17\n1,18"), status=1)
    assert done.stdout.count("r = 0x11") == 2
    assert done.stderr.splitlines() == [
        "line 3: mismatch: r should be 0x12, but the ROM gave 0x11",
        "2 jobs: 1 passed, 1 failed",
    ]


def test_a_failed_build_leaves_the_folder_alone(ucurve, write, tmp_path):
    ucurve("build", TOY, "-t", "dualfield", "-o", "rom")
    before = {path: path.read_bytes() for path in (tmp_path / "rom").glob("*.*")}
    done = ucurve("build", write("bad.uc", "program f("), "-t", "dualfield", "-o", "rom", status=2)
    assert not done.stdout
    assert before == {path: path.read_bytes() for path in (tmp_path / "rom").glob("*.*")}


@pytest.mark.thorough
def test_what_is_listed_can_be_shown_and_built(ucurve, write):
    names = {record["name"] for record in ucurve("list", "--json").records}
    assert {"microecc32", "x25519", "gaudry_schost", "memh"} <= names
    copies = [
        write(f"my.{suffix}", ucurve("show", name).stdout)
        for name, suffix in (("coz_ladder", "uc"), ("microecc32", "toml"), ("p192", "curve.uc"))
    ]
    done = ucurve("build", copies[0], "-t", copies[1], "-c", copies[2], "-O", "1")
    assert done.stdout.startswith("coz_ladder on p192 for my: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build hamburg -t microecc16", "did you mean `hamburg_ladder`"),
        ("build x25519 -t microec16", "did you mean `microecc16`"),
        ("build x25519 -t dualfield -c p256", "does not work on curve `p256`"),
        ("build coz_ladder -t dualfield -c p265", "did you mean `p256`"),
        ("build x25519 -t dualfield -O 3", "choose from 0, 1, 2, s"),
        ("build x25519 -t dualfield -f hex", "unknown format"),
        ("build x25519 -t dualfield -D w=3", "unknown parameter"),
        ("build x25519 -t dualfield -p depth", "not NAME=VALUE"),
        ("build x25519 -t dualfield --dump parse", "unknown pass"),
        ("build x25519", "--target"),
        ("run . k=1", "not a build folder"),
        ("asm missing.asm -t dualfield", "cannot read missing.asm"),
        ("list target", "did you mean `targets`"),
        ("show p265", "did you mean `p256`"),
    ],
)
def test_wrong_arguments(ucurve, arguments, message):
    assert message in ucurve(*arguments.split(), status=2).stderr
