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
of a call on an empty model. A peer's form counts if it gives right answers, which for a folder of
models means 10 dB on samples that no calibration saw. Error is rms, and dB the signal over it:
against the float model or, for TFLite files, in 8-bit steps against TFLite's reference kernels.
The float WaveFormer, like the peers' static forms, is calibrated on the windows that judge it.
Memory is the peak growth of a process that loads the model and runs it once."""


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


def decibels(entry: Entry) -> str:
    return f"{entry.db:.1f}" if entry.error else "exact"


MEASURED = ["Runtime", "Form", "ms", "Quartiles", "dB", "Error"]


def measured(entry: Entry) -> list[str]:
    times = [figure(entry.median), f"{figure(entry.low)} to {figure(entry.high)}"]
    return [entry.engine.name, entry.form, *times, decibels(entry), figure(entry.error)]


def finalists(results: list[Comparison]) -> str:
    rows = [
        [
            result.name,
            *measured(entry),
            figure(1000 * entry.call),
            figure(entry.cost.load_ms) if entry.cost else "",
            f"{entry.cost.peak_megabytes:.1f}" if entry.cost else "",
        ]
        for result in results
        for entry in result.finalists
    ]
    return table(["Model", *MEASURED, "Call, µs", "Load, ms", "Memory, MB"], rows)


def ratios(results: list[Comparison]) -> str:
    rows = []
    for result in results:
        peer = result.fastest_peer()
        theirs = [f"{peer.engine.name}, {peer.form}", figure(peer.median), decibels(peer)]
        for blob in result.ours:
            ours = [blob.form, figure(blob.median), decibels(blob)]
            rows.append([result.name, *ours, *theirs, f"{result.speed_up(blob):.2f}"])
    tiny = [r.speed_up(r.ours[0]) for r in results if r.name.startswith("mlperf")]
    if len(tiny) > 1:
        rows.append(["mlperf, geometric mean", *[""] * 6, f"{geometric_mean(tiny):.2f}"])
    return table(["Model", "Blob", "ms", "dB", "Fastest peer", "ms", "dB", "Speed over it"], rows)


def blobs(results: list[Comparison], peak: float | None) -> str:
    rows = []
    for result in results:
        for blob in result.ours:
            if made := blob.compiled:
                rate = made.executed_macs / blob.median / 1e6
                costs = map(figure, (made.seconds, made.peak_megabytes, made.blob_megabytes))
                work = [figure(rate), f"{rate / peak:.0%}" if peak else ""]
                rows.append(
                    [result.name, blob.form, *costs, made.printed_db, decibels(blob), *work]
                )
    columns = ["Compile, processor s", "Compile, MB", "Blob, MB", "Printed dB", "Measured dB"]
    return table(["Model", "Blob", *columns, "Executed GMAC/s", "Of peak"], rows)


def summary(results: list[Comparison], threads: int, peaks: dict[str, float]) -> str:
    backend = results[0].backend
    releases = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    rates = ", ".join(f"{name} {rate:.0f}" for name, rate in peaks.items()) or "not measured"
    parts = [
        f"{conditions(backend, threads)}; {releases}.",
        ratios(results),
        blobs(results, threads * peaks[backend] if backend in peaks else None),
        f"One core's peak of exact int8 GMAC/s: {rates}.",
        finalists(results),
        METHOD,
    ]
    if any(entry.high > 1.25 * entry.low for r in results for entry in r.finalists):
        parts.append("**The quartiles lie far apart. Repeat this on a machine that is not busy.**")
    return "\n\n".join(parts) + "\n"


def every_form(results: list[Comparison]) -> str:
    parts = []
    for result in results:
        entries = sorted(result.peers, key=lambda entry: entry.median)
        rows = (
            [*measured(entry), "no: wrong answers" if entry.wrong else "yes"] for entry in entries
        )
        parts += [f"## {result.name}", table([*MEASURED, "Counted"], rows)]
        if result.refused:
            parts.append(f"Did not load: {'; '.join(result.refused)}.")
    return "\n\n".join(parts) + "\n"
