"""Prints the results of jobs, for `run`, `cosim`, `eval` and `debug`."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..api import JobResult, Result
from ..diagnostics import plural, printable
from ..jobs.byte_strings import PREFIX
from .ports import PortMonitor


@dataclass(frozen=True)
class JobPrinter:
    as_json: bool = False
    as_bytes: bool = False
    monitor: PortMonitor | None = None
    has_rom: bool = True
    """Whether a ROM gave the results. The interpreter's have no cycles."""

    def print_all(
        self, jobs: Iterable[JobResult], sums_up: bool, agreed_with: str | None = None
    ) -> bool:
        """Print each job as it ends, and return whether all have passed.

        `sums_up` adds the totals. `agreed_with` names what ran beside the simulator, if anything
        did.
        """
        total, failed, last = 0, 0, None
        for job in jobs:
            self._print_job(job)
            total, last = total + 1, job.result
            if not job.passed:
                failed += 1
        if sums_up:
            summary = f"{plural(total, 'job')}: {total - failed:,} passed, {failed:,} failed"
            if last and (elapsed := last.delivered_at):
                summary += f"; {elapsed:,} cycles with the bus, or {elapsed / total:,.1f} a job"
            print(summary, file=sys.stderr)
        if agreed_with and last and last.status == "error" and last.address is not None:
            print("the comparison ends there", file=sys.stderr)
        elif agreed_with and last:
            print(f"{agreed_with} agrees at every step", file=sys.stderr)
        return not failed

    def _print_job(self, job: JobResult) -> None:
        # The monitor has begun the JSON object already, with the writes to the ports.
        opening = self.monitor.end_job() if self.monitor else "{"
        result = job.result
        prefix = "" if job.line is None else f"line {job.line}: "
        outputs = {name: self._text(result, name, v) for name, v in result.outputs.items()}
        expected = {name: self._text(result, name, v) for name, v in job.mismatches.items()}
        if self.as_json:
            print(opening + json.dumps(self._record(job, outputs, expected)).removeprefix("{"))
        else:
            separator = "\n" if job.line is None else "  "
            print(prefix + separator.join(self._lines(result, outputs)), flush=True)
        for remark in self._remarks(job, outputs, expected):
            print(prefix + remark, file=sys.stderr)

    def _remarks(
        self, job: JobResult, outputs: dict[str, str], expected: dict[str, str]
    ) -> list[str]:
        """A job's warnings, reason, error and mismatches, which go to standard error."""
        result, remarks = job.result, list(job.warnings)
        if result.reason and not self.as_json:
            remarks.append(printable(f"reason: {result.reason}"))
        if result.error:
            remarks.append(f"error at {result.error}")
        giver = "ROM" if self.has_rom else "source"
        for name, value in expected.items():
            missing = "nothing" if name != "status" and result.controller else result.status
            got = outputs.get(name, missing)
            remarks.append(f"mismatch: {name} should be {value}, but the {giver} gave {got}")
        return remarks

    def _text(self, result: Result, name: str, value: int | str) -> str:
        """An output's value, or a status."""
        if isinstance(value, str):
            return value
        port = next((port for port in result.ports if port.name == name), None)
        return PREFIX + port.to_bytes(value).hex() if port and self.as_bytes else hex(value)

    def _record(
        self, job: JobResult, outputs: dict[str, str], expected: dict[str, str]
    ) -> dict[str, Any]:
        result = job.result
        record = {
            "status": result.status,
            "outputs": outputs,
            "cycles": result.cycles if self.has_rom else None,
            "line": job.line,
            "reason": result.reason,
            "error": result.error,
            "address": result.address,
            "delivered_at": result.delivered_at,
            "passed": job.passed,
            "mismatches": expected or None,
            "warnings": list(job.warnings) or None,
        }
        return {key: value for key, value in record.items() if value is not None}

    def _lines(self, result: Result, outputs: dict[str, str]) -> list[str]:
        summary: str = result.status
        if self.has_rom:
            summary += f" after {plural(result.cycles, 'cycle')}"
        if result.delivered_at is not None:
            summary += f", delivered in cycle {result.delivered_at:,}"
        lines = [summary]
        if not (result.controller and self.monitor):  # a monitor has printed them as they came
            lines += [f"{name} = {value}" for name, value in outputs.items()]
        if state := result.controller:
            registers = state.registers.hex(" ").upper()
            flags = f"Z = {state.zero:d}, C = {state.carry:d}"
            lines.append(f"at {state.address:03X}: s0..sF = {registers}, {flags}")
        return lines
