"""The extension module, made from python/native."""

from typing import Any, NewType, TypeAlias, TypedDict

from numpy.typing import NDArray

Engine = NewType("Engine", object)
Files: TypeAlias = tuple[tuple[bytes, bytes], ...]  # paths and their contents
Format: TypeAlias = tuple[str, float, int]  # type, scale and zero point

class Slot(TypedDict):
    """The fields of a chm_slot."""

    name: str
    alias: str
    shape: list[int]
    format: Format
    own: Format | None
    element: str
    held: tuple[float, float]
    sample_rate: int
    typed: bool
    time_axis: int | None  # of an input that comes in chunks

class Description(TypedDict):
    inputs: list[Slot]
    outputs: list[Slot]
    labels: list[str]
    backend: str
    chunk: int
    delay: int

VERSION: str

class Error(ValueError):
    """A model, blob, sample or option was refused; the message says why."""

def flags(command: str, /) -> list[tuple[str, str | None, str, bool]]:
    """The name, form of value, help and repeating of each of a command's flags."""

def call(
    command: str, words: tuple[bytes, ...], files: Files, warnings: list[str], output: bytes, /
) -> tuple[bytes, bytes]:
    """What a command prints, and what it writes to the path `output`."""

def load(words: tuple[bytes, ...], files: Files, warnings: list[str], /) -> Engine: ...
def describe(engine: Engine, /) -> Description: ...
def blob(engine: Engine, /) -> bytes: ...
def run(
    engine: Engine,
    samples: int,
    inputs: list[tuple[NDArray[Any], float, float]],
    outputs: list[NDArray[Any]],
    raw: bool,
    reset: bool,
    /,
) -> tuple[int, list[int]]:
    """Fills `outputs`. An input is (numbers, zero, factor): real = (number - zero) * factor.

    Returns the number of results, and the index of each port with values that saturate.
    """

def reset(engine: Engine, /) -> None: ...
def save_state(engine: Engine, /) -> bytes: ...
def restore_state(engine: Engine, state: bytes | bytearray | memoryview, /) -> None: ...
