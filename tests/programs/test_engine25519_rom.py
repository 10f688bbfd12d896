"""The library's X25519, compiled for Betrusted's coprocessor."""

import json
import re
import subprocess
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from support import ROOT, built
from traces import traced
from ucurve import api

P = 2**255 - 19


def openssl(k, x):
    peer = X25519PublicKey.from_public_bytes(x.to_bytes(32, "little"))
    shared = X25519PrivateKey.from_private_bytes(k.to_bytes(32, "little")).exchange(peer)
    return int.from_bytes(shared, "little")


@pytest.fixture(scope="module")
def rom():
    return built("x25519", "engine25519")


@pytest.mark.thorough
def test_it_agrees_with_openssl_on_a_core_that_holds_nothing_else(rom):
    random = Random(25519)
    for x in (9, P + 2, 2**255 + 9, 2**256 - 1, random.getrandbits(256)):
        k = random.getrandbits(256)
        assert traced(rom, {"k": k, "x": x}).result.outputs == {"qx": openssl(k, x)}


def test_it_beats_the_makers_program(rom):
    assert rom.cycles <= 103_100


def test_all_keys_take_one_path_and_leave_only_the_result(rom):
    one, other = (traced(rom, {"k": k}) for k in (0, 2**256 - 1))
    assert one.steps == other.steps
    assert set(one.memory) == {0, one.result.outputs["qx"]}


@pytest.mark.thorough
def test_verify_proves_it_and_names_the_erratum(rom):
    verification = rom.verify()
    assert verification.passed and verification.constant_addresses and verification.wiped
    assert "erratum of MUL" in verification.verdicts[0].reason


def test_a_driver_finds_the_words_the_length_and_the_registers(rom, tmp_path, tool):
    rom.save(tmp_path, ["c-header", "rust"])
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    words = [int(word, 16) for word in (tmp_path / "program.mem").read_text().split()]
    (tmp_path / "main.cpp").write_text(
        '#include <cstdio>\n#include "program.h"\nint main() {'
        ' printf("%d %d", UCURVE_X25519_LENGTH, UCURVE_X25519_IN_X_ADDRESS);'
        ' for (auto word : ucurve_program_image) printf(" %u", word); }'
    )
    subprocess.run([tool("g++"), "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    length, x, *loaded = map(int, subprocess.check_output([tmp_path / "main"]).split())
    assert (length, loaded) == (manifest["words"], words)
    assert f'.input "x", R{x},' in rom.assembly
    assert words[length - 1] == 10  # FIN

    constants, array = (tmp_path / "program.rs").read_text().split("pub static")
    assert f"pub const UCURVE_X25519_LENGTH: usize = {length};" in constants
    assert array.startswith(" UCURVE_PROGRAM_IMAGE: [u32; 1024] = [")
    assert [int(word, 16) for word in re.findall(r"0x\w+", array)] == words


def test_rtl_says_that_there_is_no_verilog(rom, tmp_path):
    with pytest.raises(api.UserError, match="no Verilog for engine25519"):
        rom.save_rtl(tmp_path)


def test_no_python_knows_its_instructions():
    folders = "analysis", "api", "assembler", "compiler", "hardware", "isa", "simulator"
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        assert not re.search(r"(?i)engine25519|\b(TRD|XBT|MSK|BRZ)\b", path.read_text("utf-8")), (
            path
        )
