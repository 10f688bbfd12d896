"""What the schedulers of all engines share: orders of operations, annealing, and a bound."""
