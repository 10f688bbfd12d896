import json

import pytest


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
