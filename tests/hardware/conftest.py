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
        return results

    return cosim
