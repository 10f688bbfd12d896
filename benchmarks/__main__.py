"""The command `python -m benchmarks`."""

from .harness.runner import main

if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
