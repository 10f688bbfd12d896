"""Regenerates the figures of the README and the manual: `python -m benchmarks --help`.

Each module here is a benchmark, and each of its decorated functions gives one piece of text. A page
shows the function `ladder` of `microecc.py` between `<!-- bench: microecc.ladder -->` and
`<!-- end -->`. A table has those on lines of their own. Inside a sentence the first must not begin
a line, or Markdown would take the whole line for HTML.

The decorators are `exact`, `timed`, `routed` and `picture`, from `harness`. Take ROMs from its
`Build`, which shares them, and the papers' figures from `harness.papers` and
`ucurve.sweeps.published`.
"""
