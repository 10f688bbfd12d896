import json
import re

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Error, Keyword, Name, Number, Operator
from support import ROOT
from ucurve.language.highlighting import textmate_grammar
from ucurve.language.parser import keywords

EXTENSION = ROOT / "editors" / "vscode"


def test_pygments_finds_the_lexer_and_it_reads_the_whole_library():
    lexer = get_lexer_by_name("ucurve")
    for path in ROOT.glob("programs/**/*.uc"):
        assert all(kind is not Error for kind, _ in lexer.get_tokens(path.read_text("utf-8")))
    tokens = lexer.get_tokens("reject if iffy · 0x1f² # if")
    assert [(kind, text) for kind, text in tokens if text.strip()] == [
        (Keyword, "reject"),
        (Keyword, "if"),
        (Name, "iffy"),
        (Operator, "·"),
        (Number, "0x1f"),
        (Number, "²"),
        (Comment.Single, "# if"),
    ]


def test_the_extension_has_the_grammar_s_words(golden):
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    (grammar,), (language,) = (manifest["contributes"][key] for key in ("grammars", "languages"))
    golden(EXTENSION / grammar["path"], json.dumps(textmate_grammar(), indent=2) + "\n")
    assert grammar["scopeName"] == textmate_grammar()["scopeName"]
    assert (EXTENSION / manifest["main"]).is_file()
    assert json.loads((EXTENSION / language["configuration"]).read_text("utf-8"))["comments"]


def test_the_manual_lists_the_grammar_s_words():
    manual = (ROOT / "docs" / "language.md").read_text("utf-8")
    paragraph = manual.partition("These words are reserved:")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", paragraph)) == keywords()
