"""`ucurve lsp`, over the real protocol."""

import pytest
from editor import Editor, Refusal
from support import ROOT
from ucurve import api

FORMULAS = """\
const a24 = (a + 2) / 4

# Doubles a point.
formula xDBL(P: xz) -> (R: xz) on montgomery
    ensures R == 2*P
{
    AA = (P.X + P.Z)^2
    BB = (P.X - P.Z)^2
    E = AA - BB
    R = (AA * BB, E * (BB + a24 * E))
}
"""
MAIN = """\
use "formulas.uc"

program main(secret k: scalar[8], j: scalar[6], x: field) -> (r: field, s: bit) on montgomery {
    P: xz = (x, 1)
    reject if j >= 5
    i = j + 3
    s = k[i]
    Q = select(s, xDBL(P), P)
    r = Q.X + P.Z
}
"""
CORE = (ROOT / "examples" / "cores" / "squarer.toml").read_text("utf-8")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("project"))
    yield editor
    assert editor.leave() == 0


@pytest.fixture
def editor(running):
    running.close_all()
    for path in running.root.iterdir():
        path.unlink()
    (running.root / "formulas.uc").write_text(FORMULAS)
    assert running.type("main.uc", MAIN) == []
    return running


def test_errors_come_and_go_as_the_text_changes(editor):
    wrong = MAIN.replace("j + 3", "j ** 3").replace("k[i]", "2(k)")
    (star, star_hint), (bracket, _) = editor.type("main.uc", wrong)
    assert (star, bracket) == ("*", "(") and "write `i = j ^ 3`" in star_hint
    wrong = MAIN.replace("P.Z", "P.Y").replace("k[i]", "key[i]")
    assert [text for text, _ in editor.type("main.uc", wrong)] == ["key", "Y"]
    assert editor.type("main.uc", MAIN.replace("\n", "\r\n")) == []


def test_columns_count_utf_16_units(editor):
    text = 'use "\N{GRINNING FACE}.uc"; const c = d\nformula f() -> (r: field) { r = c }'
    (editor.root / "\N{GRINNING FACE}.uc").write_text("")
    assert [place for place, _ in editor.type("main.uc", text)] == ["d"]


def test_a_formula_that_no_program_calls_is_checked_too(editor):
    assert editor.type("other.uc", FORMULAS.replace("AA - BB", "AA - B"))[0][0] == "B"


def test_an_unsaved_change_reaches_the_files_that_use_it(editor):
    editor.type("formulas.uc", FORMULAS.replace("xDBL", "double_x"))
    ((place, message),) = editor.errors("main.uc", until=bool)
    assert place == "xDBL" and "unknown formula" in message
    editor.type("formulas.uc", FORMULAS.replace("AA - BB", "AA -"))
    ((_, message),) = editor.errors(
        "main.uc", until=lambda e: e and "formulas.uc" in e[0]["message"]
    )
    assert "formulas.uc:9:13: unexpected end of the line" in message


@pytest.mark.parametrize(
    ("place", "file", "line", "text"),
    [
        ("xD|BL", "formulas.uc", 4, "xDBL"),
        ("k[|i]", "main.uc", 6, "i"),
        ("(|x, 1)", "main.uc", 3, "x"),
        ('"form|ulas', "formulas.uc", 1, ""),
        ("P: x|z", "coordinates.uc", None, "xz"),
        ("Q.|X", "coordinates.uc", None, "X"),
        ("mont|gomery", "shapes.uc", None, "montgomery"),
    ],
)
def test_definitions(editor, place, file, line, text):
    (found,) = editor.at("definition", "main.uc", place)
    assert found["uri"].endswith(f"/{file}") and editor.text_at(**_range_of(found)) == text
    assert line in (None, found["range"]["start"]["line"] + 1)


def _range_of(location):
    return {"uri": location["uri"], "range_": location["range"]}


@pytest.mark.parametrize(
    ("place", "parts"),
    [
        ("if |j >= 5", ["j: scalar[6]", "0 to 63; public"]),
        ("i = |j", ["j: scalar[6]", "0 to 4; public"]),
        ("k[|i]", ["i: scalar", "3 to 7; public"]),
        ("|s = k", ["s: bit", "0 to 1; **secret**, through `k`"]),
        ("|Q = ", ["Q: xz", "**secret**"]),
        ("Q.|X", ["Q.X: field", "(255 bits); **secret**"]),
        ("P.|Z", ["P.Z: field", "public"]),
        ("secret |k", ["k: scalar[8]", "0 to 255; **secret**"]),
        ("xD|BL", ["# Doubles a point.\nformula xDBL(P: xz) -> (R: xz)", "ensures R == 2*P\n```"]),
    ],
)
def test_hover_gives_type_range_and_secrecy(editor, place, parts):
    text = editor.at("hover", "main.uc", place)["contents"]["value"]
    assert all(part in text for part in parts), text


def test_hover_gives_a_constant_s_value_on_the_curve(editor):
    editor.type("formulas.uc", FORMULAS)
    assert (
        "on curve25519, 121666" in editor.at("hover", "formulas.uc", "+ a|24")["contents"]["value"]
    )
    assert "486662" in editor.at("hover", "formulas.uc", "(|a + 2")["contents"]["value"]
    assert "if a caller" in editor.at("hover", "formulas.uc", "|E = ")["contents"]["value"]


@pytest.mark.parametrize(
    ("typed", "present", "absent"),
    [
        ("r = Q.|", {"X", "Z", "x"}, {"Y", "if"}),
        ("r = |", {"P", "i", "k", "xDBL", "a24", "a", "select", "reject"}, {"AA", "X"}),
        ("T: |", {"field", "xz"}, {"xDBL"}),
        ("}\nuse library.|", {"coz"}, {"P"}),
        ("}\nformula g() on |", {"edwards", "p256"}, {"P"}),
    ],
)
def test_completion_in_a_text_that_is_half_typed(editor, typed, present, absent):
    editor.type("main.uc", MAIN.replace("r = Q.X + P.Z\n}\n", typed.replace("|", "") + "@"))
    labels = {item["label"] for item in editor.at("completion", "main.uc", typed + "@")}
    assert present <= labels and not absent & labels


def test_renaming_reaches_files_that_are_not_open(editor):
    (editor.root / "third.uc").write_text(MAIN.replace("main", "third"))
    (editor.root / "unrelated.uc").write_text(FORMULAS)
    texts = editor.edited(editor.at("rename", "main.uc", "xD|BL", newName="twice")["changes"])
    assert texts.keys() == {"main.uc", "third.uc", "formulas.uc"}
    assert texts["formulas.uc"] == FORMULAS.replace("xDBL", "twice")
    assert texts["main.uc"] == MAIN.replace("xDBL", "twice")


def test_renaming_a_variable_leaves_its_namesakes(editor):
    text = "formula f(P: xz) -> (r: field) { a = (a) + P.X; r = (a) }\nconst c = a\n"
    editor.type("main.uc", text)
    texts = editor.edited(editor.at("rename", "main.uc", "{ |a", newName="sum")["changes"])
    assert texts == {"main.uc": text.replace("{ a", "{ sum").replace("r = (a)", "r = (sum)")}


@pytest.mark.parametrize(
    ("file", "place", "name", "reason"),
    [
        ("main.uc", "|i = ", "j", "already means"),
        ("formulas.uc", "|AA = ", "a24", "already means"),
        ("formulas.uc", "const |a24", "a", "already means"),
        ("main.uc", "|i = ", "for", "a word of the language"),
        ("main.uc", "|i = ", "2i", "letters"),
        ("main.uc", "P: x|z", "pair", "library"),
    ],
)
def test_a_renaming_that_would_change_the_meaning_is_refused(editor, file, place, name, reason):
    editor.type("formulas.uc", FORMULAS)
    with pytest.raises(Refusal, match=reason):
        editor.at("rename", file, place, newName=name)


def test_lenses_give_operations_cycles_and_the_verdict(editor):
    (editor.root / "ucurve.toml").write_text('target = "dualfield"')
    cycles = api.build(editor.root / "formulas.uc", "dualfield", routine="xDBL").cycles
    editor.close_all()
    editor.type("formulas.uc", FORMULAS)
    expected = f"2M + 2S + 4A + 1C | {cycles:,} cycles on dualfield | proved"
    assert editor.lenses("formulas.uc") == {4: expected}

    editor.type("formulas.uc", "\n# Moved down.\n" + FORMULAS)
    request = {"textDocument": {"uri": editor.uri("formulas.uc")}}
    assert editor.ask("textDocument/codeLens", request)[0]["command"]["title"] == expected

    editor.type("formulas.uc", FORMULAS.replace("(BB + a24", "(AA + a24"))
    assert editor.lenses("formulas.uc") == {4: "2M + 2S + 4A + 1C | not built | refuted"}
    assert editor.errors("formulas.uc", until=bool)[0][0] == "R == 2*P"


@pytest.mark.thorough
def test_the_editor_s_settings_name_a_target_and_a_range_error_shows(tmp_path):
    editor = Editor(tmp_path, {"target": "dualfield"})
    text = "program f(u: scalar[8], v: scalar[8]) -> (r: scalar[8]) { r = u - v }"
    assert editor.type("f.uc", text) == []
    assert editor.errors("f.uc", until=bool)[0][0] == "u - v"
    editor.tell("workspace/didChangeConfiguration", {"settings": {"ucurve": {"target": ""}}})
    assert editor.lenses("f.uc") == {1: "for cycles, name a target in ucurve.toml | no contract"}
    assert editor.leave() == 0


def test_errors_in_a_target_file(editor):
    assert editor.type("core.toml", CORE) == []
    ((place, message),) = editor.type("core.toml", CORE.replace("product(a, a)", "product(a, e)"))
    assert place == "e" and "unknown" in message
    ((place, message),) = editor.type("core.toml", CORE.replace("depth", "deep"))
    assert place == "deep" and "program.depth" in message
    assert "microecc16" in editor.type("ucurve.toml", 'target = "microecc61"')[0][1]


def test_finding_one_s_way_in_a_target_file(editor):
    text = 'extends = "microecc16"\n[program]\ndepth = 256\n\n'
    assert editor.type("small.toml", text) == []
    assert editor.at("definition", "small.toml", "micro|ecc")[0]["uri"].endswith("microecc16.toml")
    hover = editor.at("hover", "small.toml", "de|pth")["contents"]["value"]
    assert "program.depth = 256    # inherited: 512" in hover
    keys = {item["label"] for item in editor.at("completion", "small.toml", "256\n|")}
    assert {"word_bits", "return_levels"} <= keys and "slots" not in keys


def test_renaming_an_instruction(editor):
    text = CORE + '\n[rules]\n"field.square" = "SQR r, x"  # SQR is quick\n'
    assert editor.type("core.toml", text) == []
    (found,) = editor.at("definition", "core.toml", '"S|QR r')
    assert found["range"]["start"]["line"] == text[: text.index("SQR =")].count("\n")
    texts = editor.edited(editor.at("rename", "core.toml", "S|QR =", newName="SQUARE")["changes"])
    assert texts == {"core.toml": text.replace("SQR", "SQUARE", 2)}
    with pytest.raises(Refusal, match="taken"):
        editor.at("rename", "core.toml", "S|QR =", newName="MUL")


@pytest.mark.thorough
def test_no_file_of_the_project_has_an_error(editor):
    patterns = ("programs/**/*.uc", "examples/**/*.uc", "examples/**/*.toml", "isa/targets/*.toml")
    for path in (path for pattern in patterns for path in sorted(ROOT.glob(pattern))):
        editor.close_all()
        assert editor.type(path, path.read_text("utf-8")) == [], path
