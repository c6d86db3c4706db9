"""chimera, through bridge.c."""

import ctypes
import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from engine import Array, Engine, Settings


@cache
def load_bridge(build: Path) -> ctypes.CDLL:
    bridge = ctypes.CDLL(str(build / "bench/peers/bridge.so"))
    bridge.bridge_open.restype = ctypes.c_void_p
    bridge.bridge_backend.restype = ctypes.c_char_p
    return bridge


@dataclass(frozen=True)
class Compiled:
    seconds: float  # of processor time
    peak_megabytes: float
    blob_megabytes: float
    printed_db: str
    executed_macs: int


def compile_blob(arguments: list[str | Path], blob: Path, settings: Settings) -> Compiled:
    # Through GNU time, since a child of this process would inherit its peak of memory.
    usage, chimera = blob.with_suffix(".usage"), settings.build / "chimera"
    timed: list[str | Path] = ["/usr/bin/time", "--format", "%U %S %M", "--output", usage]
    said = subprocess.check_output([*timed, chimera, "compile", *arguments, "-o", blob], text=True)
    user, system, kibibytes = map(float, usage.read_text().split())
    printed = re.search(r"SNR against float: (-?[\d.]+) dB", said)
    facts = json.loads(subprocess.check_output([chimera, "inspect", blob, "--json"]))
    return Compiled(
        user + system,
        kibibytes * 1024 / 1e6,
        blob.stat().st_size / 1e6,
        printed[1] if printed else "",
        facts["executed_macs"],
    )


class Chimera(Engine):
    name = "chimera"

    def __init__(self, model: Path | None, settings: Settings) -> None:
        self.bridge = load_bridge(settings.build)
        self.graph = ctypes.c_void_p()
        if model:
            self.graph.value = self.bridge.bridge_open(bytes(model), settings.threads)
            if not self.graph:
                raise RuntimeError(f"chimera could not load {model}")

    @classmethod
    def idle(cls, settings: Settings) -> Self:
        return cls(None, settings)

    @property
    def backend(self) -> str:
        return self.bridge.bridge_backend(self.graph).decode()

    def feed(self, *sample: Array) -> None:
        for index, given in enumerate(sample):
            values = np.ascontiguousarray(given, np.float32)
            if self.bridge.bridge_feed(self.graph, index, values.ctypes, values.size):
                raise RuntimeError("the sample does not suit the graph")

    def run(self) -> None:
        if self.bridge.bridge_run(self.graph):
            raise RuntimeError("chimera_run failed")

    def result(self) -> Array:
        values = np.empty(self.bridge.bridge_result(self.graph, None), np.float32)
        self.bridge.bridge_result(self.graph, values.ctypes)
        return values
