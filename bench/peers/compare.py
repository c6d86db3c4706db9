"""Runs one model on chimera and on every peer, in every form."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import footprint
import timing
from cases import Case, rms
from engine import Engine, Settings
from ours import Chimera, Compiled, compile_blob
from peers import peers_for


@dataclass
class Entry:
    engine: Engine
    form: str
    model: Path
    error: float
    db: float
    wrong: bool = False
    median: float = 0  # milliseconds, less the cost of the call, like both quartiles
    low: float = 0
    high: float = 0
    call: float = 0
    cost: footprint.Footprint | None = None
    compiled: Compiled | None = None

    @property
    def maker(self) -> str:
        return self.engine.name.removesuffix(" bf16")


@dataclass
class Comparison:
    name: str
    ours: list[Entry] = field(default_factory=list)
    backend: str = ""
    peers: list[Entry] = field(default_factory=list)
    leaders: list[Entry] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    finalists: list[Entry] = field(default_factory=list)

    def fastest_peer(self) -> Entry:
        return min(self.leaders or self.peers, key=lambda entry: entry.median)

    def speed_up(self, blob: Entry) -> float:
        return self.fastest_peer().median / blob.median


def enter(engine: Engine, form: str, model: Path, case: Case) -> Entry:
    error = rms(engine.outputs(*case.samples) - case.expected)
    db = 20 * np.log10(rms(case.expected) / error) if error else np.inf
    return Entry(engine, form, model, error, db, wrong=not error <= case.tolerance)


def time_entries(entries: list[Entry], rounds: int, settings: Settings) -> None:
    kinds = list({type(entry.engine) for entry in entries})
    engines = [kind.idle(settings) for kind in kinds] + [entry.engine for entry in entries]
    times = timing.interleave([engine.run for engine in engines], rounds)
    for entry, own_times in zip(entries, times[len(kinds) :], strict=True):
        entry.call = float(np.median(times[kinds.index(type(entry.engine))]))
        entry.low, entry.median, entry.high = np.percentile(own_times - entry.call, [25, 50, 75])


def fastest_of_each_peer(entries: list[Entry]) -> list[Entry]:
    best: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.median):
        if not entry.wrong:
            best.setdefault(entry.maker, entry)
    return list(best.values())


def compare(name: str, case: Case, rounds: int, settings: Settings) -> Comparison:
    result = Comparison(name)
    for form, arguments in case.blobs.items():
        blob = settings.scratch / f"{name}_{len(result.ours)}.chm"
        compiled = compile_blob(arguments, blob, settings)
        chimera = Chimera(blob, settings)
        result.ours.append(replace(enter(chimera, form, blob, case), compiled=compiled))
        result.backend = chimera.backend
    for form, model in case.forms.items():
        for kind in peers_for(model):
            try:
                result.peers.append(enter(kind(model, settings), form, model, case))
            except Exception:  # ONNX Runtime's errors share no narrower class.
                result.refused.append(f"{kind.name}: {form}")

    if case.every_form:
        result.finalists = result.ours + result.peers
    else:
        # A short heat among all forms, then a long final among those that count.
        time_entries(result.peers, max(3, rounds // 20), settings)
        result.finalists = result.ours + [replace(e) for e in fastest_of_each_peer(result.peers)]
    time_entries(result.finalists, rounds, settings)
    result.leaders = fastest_of_each_peer(result.finalists[len(result.ours) :])
    sample = [samples[0] for samples in case.samples]
    for entry in result.ours + result.leaders:
        entry.cost = footprint.measure(type(entry.engine), entry.model, sample, settings)
    return result
