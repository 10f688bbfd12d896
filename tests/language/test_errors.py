import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, cases, target_in
from ucurve import api

HERE = Path(__file__).parent
HEAD = "program f(x: field) -> (r: field) {\n"


def test_messages(golden, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    report = []
    for name, text in cases(HERE / "errors.cases"):
        write("case.uc", text)
        with pytest.raises(api.UserError) as caught:
            api.build("case.uc", target_in(name), level=1)
        assert re.fullmatch(r"(?s).+:\d+:\d+: error: .*\| +\^.*hint: .+", str(caught.value)), name
        report.append(f"=== {name}\n{caught.value}\n")
    golden(HERE / "errors.expected", "".join(report))


def doubling_formulas(count):
    first = "formula g0(x: field) -> (r: field) { r = x * x }\n"
    rest = (
        f"formula g{i + 1}(x: field) -> (r: field) {{ r = g{i}(g{i}(x)) }}\n" for i in range(count)
    )
    return first + "".join(rest)


LIMITS = {
    "brackets": (HEAD + "r = " + "(" * 5000 + "x" + ")" * 5000 + "}", "200 levels"),
    "signs": (HEAD + "r = " + "-" * 5000 + "x }", "200 levels"),
    "powers": (HEAD + "r = x" + "^1" * 5000 + "}", "200 levels"),
    "else if": (HEAD + "r = x\n" + "if x == 1 { r = 1 } else " * 300 + "{ r = 2 } }", "200 levels"),
    "calls": (doubling_formulas(300) + HEAD + "r = g300(x) }", "200 levels"),
    "lines": (HEAD + "r = x * x + x\n" * 150_000 + "}", "200,000 operations"),
    "inlining": (doubling_formulas(60) + HEAD + "r = g60(x) }", "200,000 operations"),
    "build-time calls": (doubling_formulas(60) + HEAD + "const c = g60(2); r = c }", "200,000"),
    "exponent": (HEAD + "r = x^(9^9^9) }", "65,536 bits"),
    "literal": (HEAD + "r = 0x1" + "0" * 16384 + "}", "65,536 bits"),
    "array": (HEAD + "T: field[1000][1000]; r = x }", "limit of 200"),
    "cycles": (HEAD + "r = x; for i in 0..10^30 { r = r * x } }", "50,000,000 cycles"),
    "endless": (HEAD + "r = x; while r == r { r = r * x } }", "cycles"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits_are_named(write, name):
    text, limit = LIMITS[name]
    with pytest.raises(api.UserError, match=limit):
        api.build(write("f.uc", text), "microecc16")


def test_use_has_a_depth_limit(write):
    paths = [write(f"m{i}.uc", f'use "m{i + 1}.uc"') for i in range(40)]
    with pytest.raises(api.UserError, match="32 files"):
        api.build(paths[0], "microecc16")


def test_what_is_within_the_limits_compiles(write):
    text = HEAD + "r = " + "(1 + " * 198 + "x" + ")" * 198 + " + 1" * 3000 + "}"
    assert api.build(write("f.uc", text), "microecc16").run({"x": 2}).outputs == {"r": 3200}


TOKEN = re.compile(r"\w+|\n|[^\w\s]")
SAMPLES = [
    TOKEN.findall(re.sub("#.*", "", text).replace("255", "5").replace("->", "→"))
    for text in (
        (ROOT / "examples/toy.uc").read_text(),
        re.sub("==", "≡", (ROOT / "examples/ladder.uc").read_text()),
    )
]
SPARES = [
    *'(){}[],.:=^/%-0\n\x00"é',
    "..",
    "if",
    "for",
    "while",
    "reject",
    "scalar",
    "G",
    "n",
    "bit",
]


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.data())
@pytest.mark.thorough
def test_a_mangled_source_builds_or_gets_a_diagnostic(tmp_path_factory, sample, data):
    tokens = list(sample)
    for _ in range(data.draw(st.integers(1, 2))):
        at = data.draw(st.integers(0, len(tokens) - 1))
        tokens[at : at + data.draw(st.integers(0, 2))] = data.draw(
            st.lists(st.sampled_from(sample + SPARES), max_size=2)
        )
    path = tmp_path_factory.mktemp("mangled") / "f.uc"
    path.write_text(" ".join(tokens).replace("→", "->").replace("≡", "=="), "utf-8")
    try:
        assert api.build(path, "dualfield", level=1).words > 0
    except api.UserError as error:
        assert re.match(r".+:\d+:\d+: error: ", str(error))
