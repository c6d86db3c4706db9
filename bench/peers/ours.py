"""chimera, through bridge.c."""

import ctypes
import subprocess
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


def command(settings: Settings, *arguments: str | Path) -> str:
    call = [settings.build / "chimera", *arguments]
    return subprocess.run(call, check=True, stdout=subprocess.PIPE, text=True).stdout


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

    def feed(self, sample: Array) -> None:
        values = np.ascontiguousarray(sample, np.float32)
        if self.bridge.bridge_feed(self.graph, values.ctypes, values.size):
            raise RuntimeError("the sample does not suit the graph")

    def run(self) -> None:
        if self.bridge.bridge_run(self.graph):
            raise RuntimeError("chimera_run failed")

    def result(self) -> Array:
        values = np.empty(self.bridge.bridge_result(self.graph, None), np.float32)
        self.bridge.bridge_result(self.graph, values.ctypes)
        return values
