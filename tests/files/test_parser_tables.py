import pytest
from lark import Transformer
from ucurve.files.parser_tables import lalr_parser


@pytest.fixture(autouse=True)
def writes_bytecode(monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    monkeypatch.setattr("sys.pycache_prefix", None)


def words(grammar, text):
    return lalr_parser(grammar, ["start"], Transformer()).parse(text).children


def test_kept_tables_serve_only_their_own_grammar(write):
    grammar = write("grammar.lark", "start: /a/+")
    assert words(grammar, "aa") == words(grammar, "aa") == ["a", "a"]
    assert words(write("grammar.lark", "start: /a+/"), "aa") == ["aa"]
    assert len(list(grammar.parent.glob("__pycache__/*"))) == 2


def test_damaged_tables_are_made_again(write):
    words(grammar := write("grammar.lark", "start: /a/+"), "a")
    (tables,) = grammar.parent.glob("__pycache__/*")
    tables.write_bytes(tables.read_bytes()[:200])
    assert words(grammar, "aa") == ["a", "a"]


def test_it_parses_where_no_tables_can_be_kept(write):
    write("__pycache__", "a file, so that no folder can be made")
    assert words(write("grammar.lark", "start: /a/+"), "a") == ["a"]
