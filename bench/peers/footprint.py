"""Load time and peak memory, measured in a new process that has already imported the libraries."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

from engine import Array, Engine, Settings


@dataclass(frozen=True)
class Footprint:
    load_ms: float
    peak_megabytes: float


def peak_resident_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def measure_here(
    kind: type[Engine], model: Path, sample: list[Array], settings: Settings
) -> Footprint:
    kind.idle(settings).run()  # Starting the library is not part of loading a model.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = peak_resident_bytes()
    start = perf_counter()
    engine = kind(model, settings)
    seconds = perf_counter() - start
    engine.feed(*sample)
    engine.run()
    return Footprint(1000 * seconds, (peak_resident_bytes() - before) / 1e6)


def measure(kind: type[Engine], model: Path, sample: list[Array], settings: Settings) -> Footprint:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure_here, kind, model, sample, settings).result()
