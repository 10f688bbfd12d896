import json
from contextlib import ExitStack

import pytest
from buses import CLEARING, IDLE, Master, start_bench


@pytest.fixture
def cosim(tool, write):
    """Runs the jobs in a row, and gives their results once both sides have agreed."""

    def cosim(rom, jobs, simulator="icarus", **options):
        tool({"icarus": "iverilog"}.get(simulator, simulator))
        file = write("jobs.jsonl", "".join(json.dumps(job) + "\n" for job in jobs))
        results = [job.result for job in rom.cosim(file, simulator=simulator, **options)]
        assert [result.error for result in results] == [None] * len(jobs)
        if "interrupts" not in options:  # a co-simulation takes every step, and a plain run not
            plain = rom.run_jobs(file, **options)
            assert [job.result for job in plain] == results
        return results

    return cosim


@pytest.fixture
def on_bus(tool, tmp_path):
    """Gives the master of a simulated bus, on which a ROM's wrapped core is idle."""
    with ExitStack() as processes:

        def on_bus(rom, bus, simulator="icarus", prefix=""):
            rom.save_rtl(folder := tmp_path / f"{prefix}{bus}", bus=bus)
            process = processes.enter_context(start_bench(tool, folder, bus, simulator, prefix))
            processes.callback(process.kill)
            master = Master(process)
            assert master.state_after(CLEARING) == IDLE
            return master

        yield on_bus
