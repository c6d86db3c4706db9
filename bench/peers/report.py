"""The results as Markdown."""

import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from compare import Comparison, Entry
from peers import PACKAGES

METHOD = """\
Times are medians in milliseconds, with quartiles, of runs interleaved in one process, less the time
of a call on an empty model. Each peer runs its fastest form that gives right answers. Error is rms:
in logits against the float model or, for MLPerf Tiny, in int8 steps against TFLite's reference
kernels. Memory is the peak growth of a process that loads the model and runs it once."""


def table(columns: list[str], rows: Iterable[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 or value == 0 else f"{value:#.3g}"


def processor() -> str:
    fields = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    info = {key.strip(): value.strip() for key, _, value in fields}
    if "cpu family" not in info:
        return platform.machine()
    return f"{info['model name']} (family {info['cpu family']}, model {info['model']})"


def conditions(backend: str, threads: int) -> str:
    return f"{processor()}, {backend}, {threads} thread{'s' if threads > 1 else ''}"


def measured(entry: Entry) -> list[str]:
    spread = f"{figure(entry.low)} to {figure(entry.high)}"
    return [entry.engine.name, entry.form, figure(entry.median), spread, figure(entry.error)]


def finalists(results: list[Comparison]) -> str:
    columns = ["Model", "Runtime", "Form", "ms", "Quartiles", "Error"]
    rows = [
        [
            result.name,
            *measured(entry),
            figure(1000 * entry.call),
            figure(entry.cost.load_ms),
            f"{entry.cost.peak_megabytes:.1f}",
        ]
        for result in results
        for entry in (result.ours, *result.leaders)
        if entry.cost
    ]
    return table([*columns, "Call, µs", "Load, ms", "Memory, MB"], rows)


def ratios(results: list[Comparison], peak: float | None) -> str:
    rows = []
    for result in results:
        rate = result.executed_macs / result.ours.median / 1e6
        share = f"{rate / peak:.0%}" if peak else ""
        rows.append([result.name, f"{result.speed_up():.2f}", figure(rate), share])
    tiny = [result.speed_up() for result in results if result.name.startswith("mlperf")]
    if len(tiny) > 1:
        rows.append(["mlperf, geometric mean", f"{geometric_mean(tiny):.2f}", "", ""])
    return table(["Model", "Speed over the fastest peer", "Executed GMAC/s", "Of peak"], rows)


def summary(results: list[Comparison], threads: int, peaks: dict[str, float]) -> str:
    backend = results[0].backend
    releases = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    rates = ", ".join(f"{name} {rate:.0f}" for name, rate in peaks.items()) or "not measured"
    parts = [
        f"{conditions(backend, threads)}; {releases}.",
        ratios(results, threads * peaks[backend] if backend in peaks else None),
        f"One core's peak of exact int8 GMAC/s: {rates}.",
        finalists(results),
        METHOD,
    ]
    if any(entry.high > 1.25 * entry.low for r in results for entry in (r.ours, *r.leaders)):
        parts.append("**The quartiles lie far apart. Repeat this on a machine that is not busy.**")
    return "\n\n".join(parts) + "\n"


def every_form(results: list[Comparison]) -> str:
    parts = []
    for result in results:
        entries = sorted(result.peers, key=lambda entry: entry.median)
        rows = (
            [*measured(entry), "no: wrong answers" if entry.wrong else "yes"] for entry in entries
        )
        columns = ["Runtime", "Form", "ms", "Quartiles", "Error", "Counted"]
        parts += [f"## {result.name}", table(columns, rows)]
        if result.refused:
            parts.append(f"Did not load: {'; '.join(result.refused)}.")
    return "\n\n".join(parts) + "\n"
