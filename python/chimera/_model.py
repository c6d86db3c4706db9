"""A loaded graph."""

import dataclasses
import operator
import threading
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._call import Bytes, Call, ChimeraWarning, File, as_numbers
from ._native import Error
from ._samples import Layout, lay_out, lay_out_chunks

if TYPE_CHECKING:
    from ._native import Format, Slot

FLOAT32 = numpy.dtype(numpy.float32)
READ_IN_PLACE = frozenset(map(numpy.dtype, ["f4", "f8", "u1", "i1", "i2", "i4", "i8"]))


@dataclasses.dataclass(frozen=True)
class Tensor:
    """An input or output. Its real value is (stored value - zero_point) * scale."""

    name: str
    shape: tuple[int, ...]
    dtype: numpy.dtype[Any]  # of its stored values
    scale: float
    zero_point: int
    sample_rate: int  # in Hz for audio, otherwise 0


def dtype_of(format: "Format") -> numpy.dtype[Any]:
    return numpy.dtype(format[0] if format[0] in ("int8", "uint8", "int16") else "int32")


class Port:
    """A tensor, and how arrays become its values or its values arrays."""

    def __init__(self, slot: "Slot", side: str) -> None:
        _, scale, zero = slot["format"]
        self.name = slot["name"]
        self.alias = slot["alias"]
        self.title = f"{side} '{self.name}'"
        self.shape = tuple(slot["shape"])
        self.dtype = dtype_of(slot["format"])
        self.tensor = Tensor(self.name, self.shape, self.dtype, scale, zero, slot["sample_rate"])
        self.time_axis = slot["time_axis"]
        self.held = slot["held"]
        self.whole = slot["format"][0] == "int32"
        self.source_dtype = numpy.dtype(slot["element"])
        # The types of array that hold stored values, as they do in an .npy file.
        self.stored_forms: dict[numpy.dtype[Any], tuple[float, float]] = {}
        if slot["own"] is not None and dtype_of(slot["own"]).itemsize == 1:
            self.stored_forms[dtype_of(slot["own"])] = slot["own"][2], slot["own"][1]
        if slot["sample_rate"] or slot["typed"] or self.dtype.itemsize == 1:
            self.stored_forms[self.source_dtype] = zero, scale

    def reading(self, array: NDArray[Any], raw: bool) -> tuple[NDArray[Any], float, float]:
        """The numbers, and the zero and factor that make them real."""
        dtype = array.dtype
        if dtype not in READ_IN_PLACE:
            dtype = dtype.newbyteorder("=")
            array = array.astype(numpy.float64)
        if raw and dtype.kind in "iu":
            return array, self.tensor.zero_point, self.tensor.scale
        zero, factor = self.stored_forms.get(dtype, (0.0, 1.0))
        return array, zero, factor

    def saturation(self) -> str:
        # Without a count, so that Python shows it once for a loop and not for each of its runs.
        low, high = self.held
        return f"values beyond the range of {self.title}, {low:.4g} to {high:.4g}, saturated"


class Model:
    """A blob that is ready to run: its bytes, its path, or the name of a shipped graph.

    `threads` splits each run, and `backend="portable"` forces plain C; the bits stay the same.
    Threads may share a Model, and then take turns.
    """

    def __init__(
        self, graph: File, *, backend: str | None = None, threads: int | None = None
    ) -> None:
        call = Call("Model")
        call.add_operands(call.graph("graph", graph))
        call.add_options({"backend": backend, "threads": threads})
        self._engine = call.load()
        self._about = _native.describe(self._engine)
        self._inputs = [Port(slot, "input") for slot in self._about["inputs"]]
        self._outputs = [Port(slot, "output") for slot in self._about["outputs"]]
        self._by_name = {port.alias: port for port in self._inputs}
        self._by_name |= {port.name: port for port in self._inputs}
        # A signal handler that uses the model during a run then gets an error, and does not hang.
        self._lock = threading.RLock()

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(port.tensor for port in self._inputs)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(port.tensor for port in self._outputs)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._about["labels"])

    @property
    def backend(self) -> str:
        """The instruction set in use, such as "avx2"."""
        return self._about["backend"]

    @property
    def chunk(self) -> int:
        """The steps that each run of a chunked graph takes; 0 for a plain graph."""
        return self._about["chunk"]

    @property
    def delay(self) -> int:
        """Of a chunked graph, in input steps."""
        return self._about["delay"]

    @property
    def blob(self) -> bytes:
        return _native.blob(self._engine)

    def run(
        self,
        inputs: ArrayLike | Mapping[str, ArrayLike],
        *,
        raw: bool = False,
        reset: bool = False,
        hop: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Runs a sample, or those along a leading axis, and gives each output's real values.

        Several inputs take a dict. An array of an input's own 8-bit or 16-bit type holds stored
        values. With `raw`, so does any array of integers, and so do the outputs.

        State carries on from sample to sample and from call to call, unless `reset` clears it
        before each sample. `hop` takes a long recording window by window, so many steps apart.
        A chunked graph takes a chunk, which gives an empty dict until there is a first result, or
        a recording of many.
        """
        layouts = [
            self._lay_out(port, value, hop)
            for port, value in zip(self._inputs, self._in_order(inputs), strict=True)
        ]
        samples = layouts[0].samples if len(layouts) == 1 else self._even_out(layouts)
        leading = () if samples is None else (samples,)
        arrays = [
            numpy.empty(leading + port.shape, port.dtype if raw or port.whole else FLOAT32)
            for port in self._outputs
        ]
        readings = [
            port.reading(layout.array, raw)
            for port, layout in zip(self._inputs, layouts, strict=True)
        ]
        with self._lock:
            results, saturated = _native.run(
                self._engine, 1 if samples is None else samples, readings, arrays, raw, reset
            )
        for index in saturated:
            port = (self._inputs + self._outputs)[index]
            warnings.warn(port.saturation(), ChimeraWarning, stacklevel=2)
        for port, layout in zip(self._inputs, layouts, strict=True):
            if layout.note:
                warnings.warn(f"{port.title}: {layout.note}", ChimeraWarning, stacklevel=2)
        if samples is not None:
            arrays = [array[:results] for array in arrays]
            if any(layout.on_batch_axis for layout in layouts):
                arrays = [array[:, 0] if array.shape[1:2] == (1,) else array for array in arrays]
        elif results == 0:
            return {}
        return {
            port.name: array.astype(port.source_dtype) if port.whole and not raw else array
            for port, array in zip(self._outputs, arrays, strict=True)
        }

    def reset(self) -> None:
        """Puts the state back as it was when the graph was loaded."""
        with self._lock:
            _native.reset(self._engine)

    def save_state(self) -> bytes:
        """The bytes of chimera_save_state, which any machine can restore."""
        with self._lock:
            return _native.save_state(self._engine)

    def restore_state(self, state: Bytes) -> None:
        """Accepts only a state of the same blob; otherwise the model's own is untouched."""
        with self._lock:
            _native.restore_state(self._engine, state)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{port.name} {port.shape}" for port in ports)
            for ports in (self._inputs, self._outputs)
        )
        return f"<chimera.Model {inputs} -> {outputs}>"

    def _in_order(self, inputs: object) -> list[object]:
        if isinstance(inputs, numpy.ndarray) or not isinstance(inputs, Mapping):
            if len(self._inputs) != 1:
                raise TypeError(f"give a dict with an array for each input: {self._names()}")
            return [inputs]
        given: dict[Port, object] = {}
        for name, value in inputs.items():
            port = self._by_name.get(name)
            if port is None:
                raise Error(f"the graph has no input {name!r}; its inputs are: {self._names()}")
            if port in given:
                raise Error(f"{port.title} is given twice; keep one")
            given[port] = value
        try:
            return [given[port] for port in self._inputs]
        except KeyError as missing:
            title = missing.args[0].title
            raise Error(f"{title} is missing; the inputs are: {self._names()}") from None

    def _names(self) -> str:
        return ", ".join(port.name for port in self._inputs) or "none"

    def _lay_out(self, port: Port, value: object, hop: int | None) -> Layout:
        array = as_numbers(value, port.title)
        if hop is None and array.shape == port.shape:
            return Layout(array, None)
        if hop is not None and operator.index(hop) < 1:
            raise Error(f"hop takes a positive number of steps, not {hop}")
        if self.chunk and hop not in (None, self.chunk):
            raise Error(f"a chunked graph moves on by its chunk, {self.chunk}; leave out hop")
        try:
            if self.chunk:
                return lay_out_chunks(array, port.shape, port.time_axis)
            return lay_out(array, port.shape, hop, port.tensor.sample_rate)
        except Error as error:
            raise Error(f"{port.title}: {error}") from None

    def _even_out(self, layouts: list[Layout]) -> int | None:
        """The samples that all inputs have. One that is not chunked may serve for every chunk."""
        counts = [layout.samples for layout in layouts if layout.samples is not None]
        if not counts:
            return None
        for index, (port, layout) in enumerate(zip(self._inputs, layouts, strict=True)):
            if layout.samples is None and self.chunk and port.time_axis is None:
                repeated = numpy.broadcast_to(layout.array, (counts[0], *layout.array.shape))
                layouts[index] = Layout(repeated, counts[0])
        counts = [1 if layout.samples is None else layout.samples for layout in layouts]
        if min(counts) != max(counts):
            held = (f"{port.name} has {n}" for port, n in zip(self._inputs, counts, strict=True))
            raise Error(f"give each input as many samples; {', '.join(held)}")
        return counts[0]
