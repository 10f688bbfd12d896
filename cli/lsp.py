"""`ucurve lsp`."""

from click import command, option

from .options import examples


@command(epilog=examples("lsp"))
@option("--stdio", is_flag=True, help="Does nothing; some editors pass it.")
def lsp(stdio: bool) -> None:
    """Serve an editor: errors, hover, completion and cycles.

    It speaks the Language Server Protocol on standard input and output, for .uc files and target
    files. The file ucurve.toml names the target, as in: target = "microecc16"
    """
    from ..lsp.server import serve  # pygls is slow to import

    serve()
