"""An error in a target file points at the key or the text that causes it."""

import re
import subprocess
import sys

import pytest
from ucurve.diagnostics import Source, UserError
from ucurve.isa import builtin_target, builtin_targets, load_target
from ucurve.isa.layers import Layer


def marked(text):
    """The text without its « and », and the offsets of what lies between them."""
    start, end = text.index("«"), text.index("»") - 1
    return text.replace("«", "").replace("»", ""), (start, end)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("a.b.c", "a.x = 1\n«a\t.\tb . c» = 2"),
        ("rules.a+b", '[rules]\nx = 1\n«"a+b"» = 2'),
        ("t.ab", "[t]\n'a b' = 1\n«ab» = 2"),
        ("t.a", '[t]\n«"\\u0061"» = 1'),
        ("t.é", '# ünï 😀\n[t]\n"è" = 1\n«"é"» = 2'),
        ("t.b", "t = { a = 1, «b» = 2 }"),
        ("t.u.b", "t = { b = 1, u = { «b» = 2 } }"),
        ("t.b", "t = { u = { b = 1 }, «b» = 2 }"),
        ("b", "t = { b = 1 }\n«b» = 2"),
        ("t.b", "t = {\n  a = 1,\n  «b» = 2,\n}"),
        ("t.route.rounds", '[t]\nroute = ["a", { «rounds» = 2 }]'),
        ("t.flag", '[t]\ndoes = """\nflag = 1\n"""\n«flag» = 1'),
        ("t.b", "[t]\na = '''\n[u]\n'''\n«b» = 1"),
        ("t.b", '[t]\na = [\n["u"]\n]\n«b» = 1'),
        ("t.b", "[t] # b = 0\n# b = 1\n«b» = 2"),
        ("u.b", "[t]\n[[u]]\n«b» = 1"),
        ("b", 'a = "\\e [k] \\" = "\n«b» = 1'),
        ("t.u.missing", "[t]\na = 1\n[«t.u»]\nb = 1"),
        ("missing", "«»a = 1"),
    ],
)
def test_a_key_is_found_however_it_is_written(key, text):
    text, place = marked(text)
    span = Layer.of_file(Source("core.toml", text)).span_of(key)
    assert (span.start, span.end) == place


@pytest.mark.parametrize(
    "text",
    [
        '[instructions]\nX = { opcode = 14, operands = "a", cycles = 1, «dose» = "" }',
        '[instructions.X]\nopcode = 14\ndoes = """\ncycle = 1\n"""\n«cycle» = 1',
        '[instructions]\nX = { opcode = 14, class = "stop(1)", does = "«stop(1)»" }',
        '[instructions.X]\nopcode = 14\n«does» = "stop(\\u0031)"\n# not stop(1)',
    ],
)
def test_an_error_is_not_drawn_to_the_same_text_elsewhere(write, text):
    text, place = marked(f'extends = "microecc16"\n{text}')
    with pytest.raises(UserError) as caught:
        load_target(write("core.toml", text))
    span = caught.value.diagnostics[0].span
    assert (span.start, span.end) == place


@pytest.mark.parametrize("name", builtin_targets())
def test_every_key_of_a_built_in_target_is_found(name):
    layer = Layer.of_file(builtin_target(name))
    for key in layer.keys:
        assert layer.span_of(key).text.strip('"').endswith(key.rpartition(".")[2]), key


@pytest.mark.parametrize(
    "text",
    [
        "fields.a = «15:11»",
        "[fields]\na = «15:11»",
        "[fields]\nb = '15:11' # 15:11\na = «15:11»\nc = 10:08\n[data]\nslots = 8",
        "[fields]\na = «07:00»\n",
        "fields = { b = '15:11', a = «15:11», c = 12:10 }",
        "[fields]\na = [1, «15:11»]",
        "[fields]\na = 30«:»27",
        "[fields]\r\nb = 1\r\na = 7«:»0\r\n",
    ],
)
def test_a_bit_range_without_quotes_gets_the_hint(text):
    text, place = marked(text)
    with pytest.raises(UserError, match="bit ranges in quotes") as caught:
        Layer.of_file(Source("core.toml", text))
    span = caught.value.diagnostics[0].span
    assert (span.start, span.end) == place


@pytest.mark.parametrize("name", ["microecc16", "caliptra", "kummer-a1-w34", "picoblaze-d82"])
def test_a_time_of_day_is_found_in_place_of_any_bit_range(name):
    text = builtin_target(name).text
    ranges = list(re.finditer(r'(?<== )"\d+:\d+"', text))
    assert ranges
    for each in ranges:
        with pytest.raises(UserError, match="time of day") as caught:
            Layer.of_file(Source(name, f"{text[: each.start()]}15:11{text[each.end() :]}"))
        assert caught.value.diagnostics[0].span.start == each.start()


def test_an_override_needs_no_quotes_around_a_bit_range():
    assert Layer.of_override("fields.a", "15:11").table == {"fields": {"a": "15:11"}}


def test_a_target_without_errors_is_not_parsed_for_positions(write):
    path = write("core.toml", 'extends = "microecc16"')
    code = "import sys, ucurve.isa as i; i.load_target(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "tomli" in modules
    assert "tree_sitter" not in modules
