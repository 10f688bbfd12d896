import json
from dataclasses import replace

import pytest
from support import ROOT
from ucurve import api
from ucurve.api.rom import contents_of
from ucurve.compiler.kummer import backend

SOURCE = (ROOT / "examples/power.uc").read_text()
TARGET = "kummer-a1-w34"

pytestmark = pytest.mark.usefixtures("brief_self_check")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "new" / "power.json"


@pytest.fixture
def build(write, file):
    def build(source=SOURCE, target=TARGET, **options):
        searched = []
        options = {"schedule": file, "effort": 0.1} | options
        rom = api.build(
            write("f.uc", source), target, progress=lambda *a: searched.append(a), **options
        )
        return rom, bool(searched)

    return build


def test_a_saved_schedule_spares_the_search(build, file):
    first, searched = build()
    saved = file.read_bytes(), file.stat().st_mtime_ns
    assert (searched, first.warnings) == (True, [])
    renamed = {"source": SOURCE.replace("bit", "b").replace("r = 1", "r = 2"), "locked": True}
    commented = {"source": "# Another comment.\n" + SOURCE.replace("r = 1", "r=1")}
    for options in ({}, {"locked": True}, renamed, commented, {"overrides": {"opcodes.END": 9}}):
        again, searched = build(effort=1, **options)
        assert (searched, again.warnings, again.cycles) == (False, [], first.cycles)
    assert build(reschedule=True)[1]
    assert (file.read_bytes(), file.stat().st_mtime_ns) == saved


@pytest.mark.parametrize(
    ("change", "reason", "count"),
    [
        ({"source": SOURCE.replace("r^2", "r^2 + x")}, "operations have changed", 1),
        ({"overrides": {"cycles.mult": 70}}, "no schedule for a machine", 2),
    ],
)
def test_a_stale_schedule(build, file, change, reason, count):
    build()
    saved = file.read_bytes()
    with pytest.raises(api.UserError, match=f"stale: .*{reason}.*--locked"):
        build(locked=True, **change)
    assert file.read_bytes() == saved
    rom, searched = build(**change)
    assert searched
    assert reason in rom.warnings[0]
    assert len(json.loads(file.read_text())["schedules"]) == count
    assert not build(locked=True, **change)[1]


@pytest.fixture
def change_the_passes(monkeypatch):
    """Stands for a later compiler, which derives other operations from the same source."""

    def change():
        monkeypatch.setattr("ucurve.compiler.kummer.backend._traits", dear_products)

    def dear_products(target, original=backend._traits):
        return replace(original(target), multiply_cycles=1, add_cycles=1000)

    return change


SUMS = SOURCE.replace("r^2", "3 * r^2")


@pytest.mark.thorough
def test_a_schedule_outlives_a_change_to_the_passes(build, file, change_the_passes, tmp_path):
    build(SUMS.replace("r = 1", "r = 2"))
    first, _ = build(SUMS)  # the file follows the source's constants
    saved = file.read_bytes()
    change_the_passes()
    assert build(SUMS, schedule=None, level=1)[0].words < first.words
    for options in ({"locked": True}, {}):
        again, searched = build(SUMS, **options)
        assert not searched
        assert "is built from the operations in" in again.warnings[-1]
        assert contents_of(again).image.digest == contents_of(first).image.digest
    assert file.read_bytes() == saved
    assert again.verify().passed
    with pytest.raises(api.UserError, match="stale"):
        build(SUMS.replace("r = 1", "r = 2"), locked=True)
    assert build(SUMS, reschedule=True, keep_formulas=True)[0].words < first.words


@pytest.mark.parametrize("target", ["kummer-a3-w136", "kummer-a4-w136"])
def test_stored_operations_give_the_same_rom(file, monkeypatch, target):
    name = "kummer_ladder_clustered" if "a4" in target else "kummer_ladder"
    first = api.build(name, target, schedule=file)
    monkeypatch.setattr("ucurve.compiler.kummer.schedule._graph_digest", lambda _: "other")
    again = api.build(name, target, schedule=file, locked=True)
    assert "is built from the operations in" in again.warnings[-1]
    assert contents_of(again).image.digest == contents_of(first).image.digest


def test_edited_operations_are_refused(build, file):
    build()
    file.write_text(file.read_text().replace("= mult", "= addsub", 1))
    with pytest.raises(api.UserError, match="its operations have been edited"):
        build(locked=True)


def test_locked_needs_a_schedule(build, file):
    for options in ({}, {"schedule": None}):
        with pytest.raises(api.UserError, match="locked"):
            build(locked=True, **options)
    assert not file.exists()


def test_a_folder_holds_what_rebuilds_it(build, tmp_path):
    rom, _ = build(schedule=None)
    rom.save(folder := tmp_path / "rom")
    sources = folder / "sources"
    again = api.build(sources / "f.uc", folder, schedule=sources / "schedule.json", locked=True)
    assert again.assembly == rom.assembly
    loaded = api.load(folder)
    assert (loaded.cycles_per_iteration, loaded.lower_bound) == (
        rom.cycles_per_iteration,
        rom.lower_bound,
    )


@pytest.mark.thorough
def test_a_copy_of_a_library_program_gets_its_schedule(build, file):
    copy = api.show("kummer_ladder_clustered").replace("kummer_ladder_clustered", "mine")
    assert not build(copy, "kummer-a4-w136")[1]
    assert (
        json.loads(file.read_text())["schedules"][0]["program"]
        == "mine -c gaudry_schost -D renes=0"
    )
    assert build(copy, "kummer-a4-w136", reschedule=True, effort=0)[1]


def test_variants_of_a_program_share_a_file(build):
    source = "param e = 2\n" + SOURCE.replace("r^2", "r^e")
    assert "no schedule for `power" not in str(build(source)[0].warnings)
    assert "no schedule for `power" in build(source, parameters={"e": 3})[0].warnings[0]
    assert not build(source, locked=True)[1]


def test_options_that_cannot_work_say_so(build):
    build()
    assert "--reschedule" in build(effort=5)[0].warnings[0]
    with pytest.raises(api.UserError, match="cannot be --locked"):
        build(locked=True, level=1)


@pytest.mark.thorough
def test_a_rebuild_keeps_a_faster_schedule(tmp_path):
    for options in ({}, {"reschedule": True, "effort": 0}):
        rom = api.build("kummer_ladder_clustered", "kummer-a4-w34", **options)
        rom.save(tmp_path)
    assert "a faster schedule" in rom.warnings[0]
    assert '"length": 475' in (tmp_path / "sources/schedule.json.1.bak").read_text()


def test_a_file_from_another_editor_is_read(build, file):
    build()
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert not build(locked=True)[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [("my notes", "damaged"), ('{"format": 3}', "format 3"), ('{"format": 1}', "`schedules`")],
)
def test_a_file_that_is_no_schedule_is_left_alone(build, write, text, message):
    path = write("notes.txt", text)
    with pytest.raises(api.UserError, match=message):
        build(schedule=path, reschedule=True)
    assert path.read_text() == text


@pytest.mark.thorough
def test_the_command_reports_the_search_and_the_bound(ucurve):
    done = ucurve("build", ROOT / "examples/power.uc", "-t", "kummer-a2-w136", "--json")
    assert done.records[0].items() >= {"cycles_per_iteration": 90, "lower_bound": 90}.items()
    assert "lower bound 90" in done.stderr


def test_the_options_are_no_use_elsewhere(build, file):
    rom, _ = build(target="dualfield")
    assert "ignored" in rom.warnings[0]
    assert not file.exists()
