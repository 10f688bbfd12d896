"""Bytes, reasons and `eval`."""

import json
import shlex

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from specimens import saved
from support import P256, ROOT, TOY, openssl_multiple
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")

ALICE = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"
PUBLIC = X25519PrivateKey.from_private_bytes(bytes.fromhex(ALICE)).public_key().public_bytes_raw()
GUARDED = """\
formula limit(k: scalar[8]) {
    reject if k == 0 or k > 200
}
program f(k: scalar[8], x: field) -> (r: field) {
    limit(k)
    if x == 1 { r = 0; reject }
    check x != 2 and x != 3
    r = x
}
"""
WRONG = """\
param twist = 0
formula xDBL(P: xz) -> (R: xz) on montgomery
    given s: field
    requires P.Z == s
    ensures R == 2*P
{
    AA = (P.X + P.Z)^2
    BB = (P.X - P.Z)^2
    R = (AA * BB, (AA - BB) * (AA + (a + 2) / 4 * (AA - BB)) + twist)
}
program main(x: field) -> (r: field) on montgomery { r = xDBL((x, 1)).X }
"""


def test_a_key_as_rfc_7748_prints_it(ucurve, write):
    folder = saved("x25519", "dualfield")
    done = ucurve("run", folder, f"k=bytes:{ALICE}", "--bytes")
    assert done.stdout.endswith(f"qx = bytes:{PUBLIC.hex()}\n")
    rom = api.load(folder)
    assert rom.run({"k": bytes.fromhex(ALICE)}).output_bytes == {"qx": PUBLIC}
    spaced = bytes.fromhex(ALICE).hex(":").upper()
    jobs = write(
        "jobs.csv", f"k,qx\nbytes:{spaced},Bytes:{PUBLIC.hex()}\nbytes:{ALICE},0x{PUBLIC.hex()}"
    )
    assert [job.passed for job in rom.run_jobs(jobs)] == [True, False]
    (entry,) = json.loads((folder / "manifest.json").read_text())["entries"]
    assert {port["byte_order"] for port in entry["inputs"] + entry["outputs"]} == {"little"}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (ALICE, "put `bytes:` before it: `k` is little-endian"),
        ("09" + "00" * 31, "ambiguous"),
        (f"bytes:{ALICE[:-2]}", "takes 32 bytes, not 31"),
        (f"bytes:0x{ALICE}", "not a string of bytes"),
    ],
)
def test_bytes_that_could_be_misread_are_refused_and_not_shown(value, message):
    with pytest.raises(api.UserError, match=message) as caught:
        api.load(saved("x25519", "dualfield")).run({"k": value})
    assert ALICE[:12] not in str(caught.value)


def test_a_weierstrass_curve_is_big_endian_unless_a_port_says_otherwise(write, tmp_path):
    text = (
        "program f(u: scalar[16], v: scalar[16] little_endian) -> (r: field) { r = field(u + v) }"
    )
    api.build(write("f.uc", text), "dualfield", level=1).save(tmp_path / "rom")
    again = api.asm(tmp_path / "rom" / "program.asm", "dualfield")
    for rom in (api.load(tmp_path / "rom"), again):
        result = rom.run({"u": "bytes:0100", "v": "bytes:0200"})
        assert result.output_bytes == {"r": (0x102).to_bytes(32, "big")}


def test_a_folder_of_the_first_release_has_its_curve_s_byte_order(tmp_path):
    api.load(saved("x25519", "dualfield")).save(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["curve"]["shape"]
    for port in manifest["entries"][0]["inputs"] + manifest["entries"][0]["outputs"]:
        del port["byte_order"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert api.load(tmp_path).run({"k": f"bytes:{ALICE}"}).output_bytes == {"qx": PUBLIC}
    (tmp_path / manifest["source"]["curve_file"]).unlink()
    with pytest.raises(api.UserError, match="byte order of `k` is not known"):
        api.load(tmp_path).run({"k": f"bytes:{ALICE}"})


def test_the_reason_of_each_status(write, ucurve, tmp_path):
    api.build(source := write("f.uc", GUARDED), "dualfield", curve=TOY, level=1).save(
        tmp_path / "rom"
    )
    reasons = {
        (201, 5): "f.uc:2: reject if k == 0 or k > 200; `k > 200` is true",
        (1, 1): "f.uc:6: reject, in an arm of `if x == 1` on line 6",
        (1, 3): "f.uc:7: check x != 2 and x != 3; `x != 3` is false",
        (256, 5): "f.uc:4: the input `k` does not fit its type, `scalar[8]`",
        (1, 1019): "f.uc:4: the input `x` is no field element: it must be below 1019",
    }
    jobs = write("jobs.csv", "k,x\n" + "".join(f"{k},{x}\n" for k, x in reasons) + "1,5\n")
    for command in (["run", "rom"], ["eval", source, "-c", TOY]):
        *failed, passed = ucurve(*command, "--inputs", jobs, "--json", status=1).records
        assert [each["reason"].rpartition("/")[2] for each in failed] == list(reasons.values())
        assert "reason" not in passed and passed["outputs"] == {"r": "0x5"}


def test_eval_runs_a_program_of_the_library():
    (job,) = api.evaluate("hamburg_ladder", {"k": 12345})
    assert job.result.outputs == openssl_multiple("p256", 12345) and not job.warnings
    assert all(j.passed for j in api.evaluate("coz_ladder", file=ROOT / "examples/p256_keys.csv"))


def test_the_trace_names_each_assignment(write, ucurve):
    text = """formula twice(u: field) -> (v: field) { v = 2*u }
        formula f(x: field, count: scalar) -> (P: xz) {
            P = (x, -1)
            for i in 0..count { P.X = twice(P.X) }
        }"""
    done = ucurve(
        "eval", write("f.uc", text), "--entry", "f", "x=3", "count=1", "--trace", "--json"
    )
    *steps, result = done.records
    assert [(step["routine"], step["name"], int(step["value"], 16)) for step in steps] == [
        ("f", "P.X", 3),
        ("f", "P.Z", P256 - 1),
        ("f", "i", 0),
        ("twice", "u", 3),
        ("twice", "v", 6),
        ("f", "P.X", 6),
    ]
    assert result["outputs"]["P.X"] == "0x6" and "cycles" not in result
    assert "choose one with --entry: twice, f" in ucurve("eval", "f.uc", status=2).stderr


@pytest.mark.parametrize("command", [["build", "-t", "dualfield", "-D", "twist=1"], ["prove"]])
def test_a_broken_contract_gives_the_line_that_shows_it(write, ucurve, command):
    write("my file.uc", WRONG)
    refused = ucurve(*command, "my file.uc", status=2 if "build" in command else 1)
    said = refused.stdout + refused.stderr
    shown = ucurve(*shlex.split(said.partition("each step: ucurve ")[2].partition("\n")[0]))
    assert "AA = 0x" in shown.stdout and "R.Z = 0x" in shown.stdout
    assert "warning: `xDBL` breaks its contract" in shown.stderr
