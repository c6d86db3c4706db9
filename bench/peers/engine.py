"""What the benchmark needs from a runtime."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Settings:
    build: Path
    threads: int

    @property
    def scratch(self) -> Path:
        """Where generated models and the reports go."""
        return self.build / "bench/peers/results"


class Engine(ABC):
    """A loaded model of which only the first output is read."""

    name: str

    @abstractmethod
    def __init__(self, model: Path, settings: Settings) -> None: ...

    @classmethod
    @abstractmethod
    def idle(cls, settings: Settings) -> Self:
        """An engine with next to nothing to compute, whose time is the cost of calling it."""

    @abstractmethod
    def feed(self, *sample: Array) -> None: ...

    @abstractmethod
    def run(self) -> None:
        """The only call that is timed."""

    @abstractmethod
    def result(self) -> Array: ...

    def outputs(self, *samples: Array) -> Array:
        """Takes an array of samples for each input."""
        results = []
        for sample in zip(*samples, strict=True):
            self.feed(*sample)
            self.run()
            results.append(np.array(self.result(), np.float64).ravel())
        return np.stack(results)
