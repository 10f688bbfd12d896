"""The language server: answers an editor's requests on `.uc` files and target files.

Read `server.py` first, which speaks the protocol through pygls. A `Document` answers for one
version of one file, in spans and plain text. What takes longer than a keystroke, such as a proof,
runs in a child process that `background.py` starts.
"""
