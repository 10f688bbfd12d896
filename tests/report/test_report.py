"""The report: as a file, and in a real browser."""

import json
import os
import re
from html import unescape

import pytest
from support import ROOT, TOY, built, sampled
from ucurve import api

EXAMPLES = ROOT / "examples"
HOSTILE = """</script></td><img src=x onerror="document.title='taken'"> {{ 7*7 }} &amp; <!--"""
SQUARE = """
formula square(x: field) -> (r: field) ensures r == x^2 {
    r = x * x       # REMARK
}
program main(secret k: scalar[4], x: field = 3) -> (r: field) {
    r = square(x)
    for bit in k { r = select(bit, r * x, r) }
}
"""
FAMILIES = {
    "microecc": lambda: built(EXAMPLES / "ladder.uc", "dualfield", level="1"),
    "kummer": lambda: built(EXAMPLES / "power.uc", "kummer-a1-w34", level="1"),
    "coprocessor": lambda: built("ld_ladder", "picoblaze-d82", "b163", level="1"),
    "picoblaze": lambda: api.asm(EXAMPLES / "hello.psm", "kcpsm6"),
}


def text_of(page):
    body = re.sub(r"<(style|script)>.*?</\1>", "", page.read_text("utf-8"), flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "it's & co.uc"
    path.write_text(SQUARE.replace("REMARK", HOSTILE))
    return path


@pytest.fixture
def folder(source, tmp_path):
    built(source, "dualfield", TOY, level="1").save(tmp_path / "rom")
    return tmp_path / "rom"


def test_the_page_is_the_same_each_time_and_needs_nothing_else(folder, ucurve, tmp_path):
    assert ucurve("report", "rom").stdout.strip() == os.path.join("rom", "report.html")
    page = (folder / "report.html").read_text("utf-8")
    assert api.report(folder, output=tmp_path / "new/a.html").read_text("utf-8") == page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="(.*?)"', page)
    )
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r' id="(.*?)"', page))
    assert str(tmp_path.parent) not in page and "<img" not in page
    assert HOSTILE in text_of(folder / "report.html")


def test_slots_have_the_names_of_their_values(tmp_path, write):
    text = ".curve p256\n.input x, A0\n.output r, A1\n.var B, t\n.const B, five = 5\n"
    source = write("a.asm", text + "MUL t, x, x\nADD r, t, x\nADD r, r, five\nEND\n")
    api.asm(source, "microecc16").save(tmp_path / "by_hand")
    built(TOY, "dualfield").save(tmp_path / "compiled")
    pages = [api.report(tmp_path / name).read_text("utf-8") for name in ("by_hand", "compiled")]
    charts = [page.partition("Slot lifetimes")[2].partition("</section>")[0] for page in pages]
    by_hand, compiled = (set(re.findall(r"<span>(\w+)</span>", chart)) for chart in charts)
    assert by_hand == {"x", "t", "r"} and compiled == {"x", "y", "r", "s"}
    assert "constant five 0x5" in text_of(tmp_path / "by_hand/report.html")
    assert "A 20 of 64 slots in use" in text_of(tmp_path / "by_hand/report.html")


@pytest.mark.thorough
def test_verdicts_are_shown_only_for_the_build_that_they_are_about(folder, ucurve):
    assert "None. Run ucurve prove" in text_of(api.report(folder))
    assert [proof.verdict for proof in api.prove(folder)] == ["proved", "skipped"]
    ucurve("verify", folder)
    ucurve("faults", folder, "--model", "key", "-j", 1, status=1)
    ucurve("leakage", folder, "--traces", 20, "-j", 1)
    leaking = json.loads((folder / "evidence/leakage.json").read_text())["leaking"]
    text = text_of(api.report(folder))
    for shown in ("square proved", "equivalent yes", "key 4 4 0 0 0 4", f"traces at {leaking} of"):
        assert shown in text

    (folder / "evidence/faults.json").write_text("{")
    source = next((folder / "sources").glob("it*"))
    source.write_text(source.read_text().replace("r == x^2", "r == x^3"))
    text = text_of(api.report(folder))
    assert text.count("the sources, the ports or the target have changed") == 3
    assert "cannot be read" in text and "proved" not in text and "Edited since the build" in text

    words = (folder / "program.mem").read_text().split()
    (folder / "program.mem").write_text("\n".join([words[1], *words[1:]]))
    assert text_of(api.report(folder)).count("is about other words") == 3


def test_a_build_is_proved_with_its_own_parameters(write, tmp_path, brief_self_check):
    text = """
        param e = 2
        formula f(x: field) -> (r: field) ensures r == x^e { r = x * x * x }
        formula unused(x: field) -> (r: field) ensures r == 1 { r = x }
    """
    source = write("a.uc", text)
    api.build(source, "microecc16", routine="f", parameters={"e": 3}, level=1).save(tmp_path / "f")
    assert [(p.formula, p.verdict) for p in api.prove(tmp_path / "f")] == [("f", "proved")]
    assert [proof.verdict for proof in api.prove(source)] == ["refuted", "refuted"]


def test_no_secret_that_was_given_reaches_the_build_folder(folder, tmp_path):
    with pytest.raises(api.UserError, match="would betray `k`"):
        api.report(folder, {"K": 5})
    assert not (folder / "report.html").exists()
    assert "k was given" in text_of(api.report(folder, {"k": 5}, output=tmp_path / "a.html"))


@pytest.mark.parametrize(
    ("values", "output", "message"),
    [
        ({"z": 1}, None, "has no input or output `z`"),
        ({"r": 1}, None, "`r` is not an input"),
        ({"x": 2**300}, None, "out of range"),
        ({}, "program.mem", "is being read"),
        ({}, "sources", "not a plain file"),
    ],
)
def test_mistakes_are_refused(folder, values, output, message):
    before = (folder / "program.mem").read_bytes()
    with pytest.raises(api.UserError, match=message):
        api.report(folder, values, output=output and folder / output)
    assert (folder / "program.mem").read_bytes() == before


@pytest.mark.parametrize(
    ("body", "notice"),
    [
        ("ADD B0, A1, A1\nEND", "The run stopped at a.asm:3 : read of slot A1"),
        ("ADD B0, A0, A0\nADD B0, A1, A1\nEND", "The run stopped at a.asm:4 : read of slot A1"),
        (".status B0\nSUB B0, A0, A0\nEND", "The status of this run is rejected"),
    ],
)
def test_a_run_that_fails_says_so(write, tmp_path, body, notice):
    source = write("a.asm", f".curve p256\n.input x, A0\n{body}\n")
    api.asm(source, "microecc16").save(tmp_path / "rom")
    assert notice in text_of(api.report(tmp_path / "rom"))


@pytest.fixture(scope="module")
def chromium():
    drivers = []
    yield drivers
    for driver in drivers:
        driver.quit()


@pytest.fixture
def browse(tool, chromium):
    """Opens a page. Afterwards the browser must have had nothing to complain of."""
    from benchmarks.harness.browser import headless_chromium

    if not chromium:
        chromium.append(headless_chromium(tool("chromium"), tool("chromedriver")))
    (driver,) = chromium
    yield lambda page: driver.get(page.as_uri()) or driver
    assert driver.get_log("browser") == []


def find(within, selector):
    return within.find_elements("css selector", selector)


def number(driver, selector):
    return int(find(driver, selector)[0].get_attribute("textContent").replace(",", ""))


def is_in_view(row):
    pane = row.find_element("xpath", "ancestor::div[@class='pane']").rect
    return pane["y"] <= row.rect["y"] <= pane["y"] + pane["height"] - row.rect["height"]


@pytest.mark.parametrize("family", sampled(FAMILIES, []))
def test_in_a_browser(family, browse, tmp_path):
    rom = FAMILIES[family]()
    rom.save(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    driver = browse(api.report(tmp_path))

    total = number(driver, ".total")
    assert total == (rom.cycles or rom.run().cycles)
    formulas = find(find(driver, ".by-formula")[0], "td:nth-child(3)")
    assert sum(int(c.text.replace(",", "")) for c in formulas) == pytest.approx(total, abs=5)
    length, lowest, path = (number(driver, name) for name in (".length", ".lowest", ".path"))
    assert 0 < path <= lowest <= length == (rom.cycles_per_iteration or length)

    chart, *_ = find(driver, ".gantt")
    plot, mark = (find(chart, name)[0].rect for name in (".plot", ".mark"))
    assert (mark["x"] - plot["x"]) / plot["width"] == pytest.approx(lowest / length, abs=0.005)

    bar = max(find(chart, "b.critical"), key=lambda each: each.rect["width"])
    bar.click()
    address = bar.get_attribute("data-address")
    (word,), (line,) = find(driver, "#assembly .chosen"), find(driver, "#source .chosen")
    file, _, line_number = manifest["lines"][address].rpartition(":")
    written = (tmp_path / file).read_text("utf-8").split("\n")[int(line_number) - 1]
    assert find(line, "td")[-1].text.strip() == written.strip()
    files = [each["file"] for name, each in manifest["memories"].items() if "program" in name]
    words = [word for name in files for word in (tmp_path / name).read_text().split()]
    assert int(find(word, ".word")[0].text, 16) == int(words[int(address)], 16)
    assert is_in_view(word) and is_in_view(line)

    line.click()
    own = {at for at, place in manifest["lines"].items() if place == manifest["lines"][address]}
    assert {row.get_attribute("data-address") for row in find(driver, "#assembly .chosen")} == own

    width = bar.rect["width"]
    find(driver, ".zoom")[0].send_keys("\ue014" * 4)  # the right arrow
    assert bar.rect["width"] == pytest.approx(2 * width, abs=2)

    for option, (name, cycles) in zip(find(driver, "option"), rom.entries.items(), strict=False):
        option.click()
        assert option.text == name and f"{cycles:,} cycles" in find(driver, "h1")[0].text
        assert number(driver, "main > :not([hidden]) .total") == cycles


@pytest.mark.thorough
def test_a_browser_shows_the_users_text_as_text(folder, browse):
    driver = browse(api.report(folder))
    assert driver.title == "main for dualfield" and not find(driver, "img")
    source = find(driver, "#source")[0].get_attribute("textContent")
    assert HOSTILE in source and "it's & co.uc" in source
