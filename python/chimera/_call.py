"""One call of a command: its words, the files that exist only in memory, and its warnings."""

import contextlib
import errno
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Error
from ._options import find_flag, words_for

if TYPE_CHECKING:
    from ._native import Engine, Files

PathLike: TypeAlias = str | os.PathLike[str]
Bytes: TypeAlias = bytes | bytearray | memoryview
File: TypeAlias = PathLike | Bytes
Data: TypeAlias = ArrayLike | PathLike
Samples: TypeAlias = Data | Mapping[str, Data] | Iterable[Data] | Iterable[Mapping[str, ArrayLike]]


class ChimeraWarning(UserWarning):
    """The work was done, but may not be what you meant: a blob is unfaithful, a value saturated."""


def as_numbers(value: object, what: str) -> NDArray[Any]:
    try:
        array = numpy.asarray(value)
    except ValueError as error:
        raise Error(f"{what}: {error}") from None
    if array.dtype.kind not in "fiub":
        found = array.dtype if array.ndim or array is value else type(value).__name__
        raise TypeError(f"{what} takes real numbers, not {found}")
    if isinstance(value, numpy.ndarray) and array is not value and numpy.ma.is_masked(value):
        raise Error(f"{what} has masked values; fill them first")
    return array


def shipped_graph(name: str) -> str:
    import importlib.metadata  # slow, and seldom needed

    files = importlib.metadata.files("chimera") or []
    graphs = {file.stem: str(file.locate()) for file in files if file.suffix == ".chm"}
    if name in graphs:
        return os.path.normpath(graphs[name])
    shipped = ", ".join(sorted(graphs)) or "none"
    raise FileNotFoundError(errno.ENOENT, f"No such file or shipped graph ({shipped})", name)


def holds_samples(items: list[Any]) -> bool:
    """Whether a list has files or arrays, and is not itself an array of numbers."""
    return any(
        isinstance(item, str | os.PathLike) or getattr(item, "ndim", 0) > 0 for item in items
    )


class Call:
    """Names in angle brackets, such as <calib>, stand for arguments in the library's messages."""

    def __init__(self, command: str, *flags: str) -> None:
        self._command = command
        self._flags = list(flags)
        self._operands: list[str] = []
        self._files: dict[str, bytes] = {}

    def hold(self, name: str, contents: Bytes, extension: str = "") -> str:
        path = f"<{name}>{extension}"
        self._files[path] = bytes(contents)
        return path

    def file(self, name: str, file: object) -> str:
        if isinstance(file, Bytes):
            return self.hold(name, file)
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"{name} takes a path or bytes, not {type(file).__name__}")
        path = os.fsdecode(file)
        Path(path).stat()  # for the OSError that Python's own functions raise
        return path

    def graph(self, name: str, graph: object) -> str:
        """A bare name that is no file stands for a shipped graph."""
        if isinstance(graph, str) and not set(graph) & {".", os.sep} and not Path(graph).is_file():
            return shipped_graph(graph)
        return self.file(name, graph)

    def data(self, name: str, data: object) -> str:
        if isinstance(data, str | os.PathLike):
            return self.file(name, data)
        npy = io.BytesIO()
        numpy.save(npy, as_numbers(data, name))
        return self.hold(name, npy.getvalue())

    def samples(self, name: str, samples: object) -> list[str]:
        """The words for them: FILE or INPUT=FILE."""
        if isinstance(samples, Mapping):
            return [
                f"{key}={word}"
                for key, data in samples.items()
                for word in self.samples(f"{name}[{key!r}]", data)
            ]
        is_one = isinstance(samples, str | os.PathLike | Bytes) or hasattr(samples, "__array__")
        if is_one or not isinstance(samples, Iterable):
            return [self.data(name, samples)]
        items = list(samples)
        if not items:
            raise Error(f"{name} is empty; give some samples")
        if all(isinstance(item, Mapping) for item in items):
            if any(item.keys() != items[0].keys() for item in items):
                raise Error(f"{name}: its dicts name different inputs; give each all of them")
            return [
                f"{key}={self.data(f'{name}[{key!r}]', [item[key] for item in items])}"
                for key in items[0]
            ]
        if holds_samples(items):
            return [self.data(f"{name}[{i}]", item) for i, item in enumerate(items)]
        return [self.data(name, items)]

    def add_operands(self, *words: str) -> None:
        self._operands += words

    def add_options(self, options: Mapping[str, object]) -> None:
        for keyword, value in options.items():
            flag = find_flag(self._command, keyword)
            if isinstance(value, Bytes) and flag.form is not None:
                value = self.hold(keyword, value)
            if value is not None:
                self._flags += words_for(flag, value)

    def run(self, output: str = "") -> tuple[bytes, bytes]:
        """What the command prints, and what it writes to the path `output`."""
        with self._prepared() as (words, files, messages):
            return _native.call(self._command, words, files, messages, os.fsencode(output))

    def load(self) -> "Engine":
        with self._prepared() as (words, files, messages):
            return _native.load(words, files, messages)

    @contextlib.contextmanager
    def _prepared(self) -> Iterator[tuple[tuple[bytes, ...], "Files", list[str]]]:
        words = tuple(map(os.fsencode, [*self._flags, "--", *self._operands]))
        files = tuple((os.fsencode(path), contents) for path, contents in self._files.items())
        messages: list[str] = []
        try:
            yield words, files, messages
        except Error as error:
            for message in messages:
                error.add_note(f"warning: {message}")
            raise error.with_traceback(None) from None
        for message in messages:
            # Up through contextlib, this class and the public function, to the user's line.
            warnings.warn(message, ChimeraWarning, stacklevel=5)
