"""Runs one model on chimera and on every peer, in every form."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import footprint
import timing
from cases import Case, rms
from engine import Engine, Settings
from ours import Chimera, command
from peers import peers_for


@dataclass
class Entry:
    engine: Engine
    form: str
    model: Path
    error: float
    wrong: bool = False
    median: float = 0  # milliseconds, less the cost of the call, like both quartiles
    low: float = 0
    high: float = 0
    call: float = 0
    cost: footprint.Footprint | None = None

    @property
    def maker(self) -> str:
        return self.engine.name.removesuffix(" bf16")


@dataclass
class Comparison:
    name: str
    ours: Entry
    backend: str
    executed_macs: int
    peers: list[Entry] = field(default_factory=list)
    leaders: list[Entry] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def speed_up(self) -> float:
        return min(entry.median for entry in self.leaders) / self.ours.median


def enter(engine: Engine, form: str, model: Path, case: Case) -> Entry:
    error = rms(engine.outputs(case.samples) - case.expected)
    return Entry(engine, form, model, error, wrong=not error <= case.tolerance)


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
    blob = settings.scratch / f"{name}.chm"
    command(settings, "compile", *case.compile_arguments, "-o", blob)
    macs = json.loads(command(settings, "inspect", blob, "--json"))["executed_macs"]
    chimera = Chimera(blob, settings)
    result = Comparison(name, enter(chimera, "blob", blob, case), chimera.backend, macs)
    for form, model in case.forms.items():
        for kind in peers_for(model):
            try:
                result.peers.append(enter(kind(model, settings), form, model, case))
            except RuntimeError:
                result.refused.append(f"{kind.name}: {form}")

    # A short heat among all forms, then a long final among those that count.
    time_entries(result.peers, max(3, rounds // 20), settings)
    result.leaders = [replace(entry) for entry in fastest_of_each_peer(result.peers)]
    finalists = [result.ours, *result.leaders]
    time_entries(finalists, rounds, settings)
    for entry in finalists:
        entry.cost = footprint.measure(type(entry.engine), entry.model, case.samples[0], settings)
    return result
