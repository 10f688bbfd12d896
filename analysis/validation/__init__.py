"""Translation validation: proves that the words of one ROM do what its source says.

It takes an image and, if there is one, the source. It gives a `Finding` for each claim about each
entry: that the ROM is equivalent to the source, runs in constant time, wipes its secrets, and keeps
the manifest's promises. The compiler is not trusted, and leaves no hints. The source and the ROM
both run on symbolic inputs, and `analysis.symbolic` compares the results. A claim is refuted only
by evidence, most often a job on the simulator; with neither proof nor evidence it is undecided.
Samples, the order of addresses and guesses about loops are search: they decide whether a proof is
found, and never whether it is right.

Read `verdicts.py` first, which asks the questions, and then `runs.py`. The rest, by job:

- The source on terms: `source.py`, with `invariants.py` for its loops.
- The ROM on terms: `machine.py`, and a subfolder for each engine. `explorer.py` drives a machine,
  with `flow.py`, `forks.py`, `merging.py` and `induction.py`. `matching.py` finds cut points.
- The claims: `equivalence.py`, `timing.py`, `rejection.py`, `wiping.py` and `footprints.py`, with
  `exits.py`. `ensures.py` is only a test.
- Counterexamples: `differences.py`, `culprit.py`, `witnesses.py`, `leftover_search.py` and
  `torsion.py`.

The words that these modules share:

- A *path* is a path condition: the condition on the inputs under which a run gets somewhere.
- A *cell* is a slot, a register or a flag of a symbolic machine.
- An *end* is a state in which a symbolic run has finished.
- A *round* is one iteration of a loop. An *uncounted* loop is one whose trip count depends on the
  inputs.
- An *open obligation* is something that may go wrong, and that was not proved impossible.
- An *obstacle* is the open obligation for a path that could not be followed to its end.
- A *caveat* is a reason why the symbolic runs may not cover all jobs. It rules out a proof.
- A *usual* job is a sample job that ends with `ok`. Searches vary its inputs.
- A *witness* is one or two jobs that refute a claim on the simulator.
- A *leftover* is what a job leaves behind in memory, where the host or a later job can read it.
"""
