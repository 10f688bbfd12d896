import pytest
from ucurve.diagnostics import Source, Span, UserError, parse_integer
from ucurve.files import read_source

TEXT = "a = 1\nb = 2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(write, encoding, line_end):
    assert read_source(write("f", TEXT.replace("\n", line_end).encode(encoding))).text == TEXT


def test_an_oversized_file_is_refused_by_its_limit(write):
    with pytest.raises(UserError, match="limit of 4 MB"):
        read_source(write("f", b"#" * (4 * 2**20 + 1)))


def test_long_decimals_pass_pythons_own_limit():
    assert parse_integer("9" * 10_000) == 10**10_000 - 1
    with pytest.raises(UserError, match="65,536 bits"):
        parse_integer("9" * 20_000)


def test_an_excerpt_is_short_and_cannot_steer_the_terminal():
    source = Source("f", "x" * 5000 + "\x1b[2J here" + "y" * 5000)
    shown = str(UserError("bad", Span(source, 5005, 5009))).splitlines()
    assert "\x1b" not in shown[1]
    assert len(shown[1]) < 140
    assert shown[1][shown[2].index("^") :].startswith("here")
