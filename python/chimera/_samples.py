"""Where the samples of an input lie in an array. Nothing is copied, except a short audio clip."""

from typing import Any, NamedTuple

import numpy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ._native import Error

Shape = tuple[int, ...]


class Layout(NamedTuple):
    array: NDArray[Any]  # has the samples one after the other, in row-major order
    samples: int | None  # None for one that is not in a batch
    on_batch_axis: bool = False  # they take the place of the model's leading axis of length 1
    note: str | None = None  # about values that go unused


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def as_batch(array: NDArray[Any], shape: Shape) -> Layout:
    return Layout(array, len(array), shape[:1] == (1,) and array.shape[1:] != shape)


def find_time_axis(found: Shape, shape: Shape) -> int | None:
    """The one axis of `shape` on which a recording is longer.

    It must be the longest of either, so that a stray channel does not pass for time.
    """
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    lengths = squeezed(found)
    if len(axes) != len(lengths):
        return None
    unlike = [(axis, has) for axis, has in zip(axes, lengths, strict=True) if has != shape[axis]]
    if len(unlike) != 1:
        return None
    axis, has = unlike[0]
    return axis if has > shape[axis] and (shape[axis] == max(shape) or has == max(found)) else None


def as_recording(array: NDArray[Any], shape: Shape, axis: int) -> NDArray[Any] | None:
    """The array with the axes of `shape`, if it differs from that only on `axis`."""
    others = squeezed(shape[:axis]), squeezed(shape[axis + 1 :])
    steps = array.size // max(int(numpy.prod(others[0] + others[1])), 1)
    whole = (*shape[:axis], steps, *shape[axis + 1 :])
    return array.reshape(whole) if squeezed(array.shape) == squeezed(whole) else None


def windows_of(recording: NDArray[Any], shape: Shape, axis: int, hop: int) -> Layout:
    spare = recording.shape[axis] - shape[axis]
    if spare < 0:
        raise Error(f"it has {recording.shape[axis]} steps, but a run takes {shape[axis]}")
    windows = sliding_window_view(recording, shape[axis], axis).swapaxes(axis, -1)
    note = f"no run covers its last {spare % hop} of {recording.shape[axis]} steps"
    windows = numpy.moveaxis(windows, -1, 0)[::hop]
    return Layout(windows, len(windows), shape[0] == 1, note if spare % hop else None)


def fitted_clip(clip: NDArray[Any], count: int, rate: int) -> Layout:
    """A short clip is repeated and a long one cut, as chimera_fit_audio does."""
    note = (
        f"cut to the first {count / rate:.4g} s of {clip.size / rate:.6g} s; hop=N takes all of it"
    )
    if clip.size > count:
        return Layout(clip.reshape(-1)[:count], None, note=note)
    return Layout(numpy.resize(clip, count), None)


def lay_out_chunks(array: NDArray[Any], shape: Shape, axis: int | None) -> Layout:
    """For an input of a chunked graph. `axis` is that of time, if it has one."""
    is_batch = array.shape[1:] == shape or (shape[:1] == (1,) and array.shape[1:] == shape[1:])
    if axis is not None and not is_batch and squeezed(array.shape) != squeezed(shape):
        recording = as_recording(array, shape, axis)
        if recording is not None:
            return windows_of(recording, shape, axis, shape[axis])
    return lay_out(array, shape, None, 0)


def lay_out(array: NDArray[Any], shape: Shape, hop: int | None, sample_rate: int) -> Layout:
    """Axes of length 1 need not match."""
    found, wanted = array.shape, squeezed(shape)
    if found[1:] == shape and found:
        return as_batch(array, shape)
    if squeezed(found) == wanted:
        return Layout(array, None) if hop is None else Layout(array, 1, shape[:1] == (1,))
    if squeezed(found[1:]) == wanted and found:
        return as_batch(array, shape)
    axis = find_time_axis(found, shape)
    if axis is not None and hop is not None:
        recording = as_recording(array, shape, axis)
        if recording is not None:
            return windows_of(recording, shape, axis, hop)
    if sample_rate and array.size > 0 and len(squeezed(found)) <= 1:
        clip = fitted_clip(array, int(numpy.prod(shape)), sample_rate)
        return clip if hop is None else clip._replace(samples=1, on_batch_axis=shape[0] == 1)
    if axis is not None:
        remedy = "add hop=N to take it window by window"
    elif array.size == numpy.prod(shape):
        remedy = "transpose or reshape it"
    else:
        remedy = "give one sample, or samples along a leading axis"
    raise Error(f"it takes the shape {shape}, not {found}; {remedy}")
