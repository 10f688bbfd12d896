"""What the instruction schedulers of all engines share.

They take operations as numbers, with dependences between them, and know nothing of a target.
`topological.py` gives an order that respects the dependences, and is the one to read first.
`annealing.py` has the moves that improve such an order, and `queues.py` a lower bound that tells a
search when to stop.
"""
