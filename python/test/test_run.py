"""Model.run, against NumPy's arithmetic and the stored results of released blobs."""

import warnings
from typing import Any

import numpy
from support import (
    CASES,
    DENSE,
    DIFFERENCE,
    ROOT,
    SMOOTHER,
    WEIGHTS,
    Array,
    Case,
    command_json,
    noise,
    onnx,
    running_sum,
    smoothed,
    snr,
)

import chimera

SAMPLES = noise(8, 16)


def dense(**options: Any) -> chimera.Model:
    return chimera.Model(chimera.compile(DENSE, calib=SAMPLES, **options))


def copier(shape: list[int], format: str, **options: Any) -> chimera.Model:
    """Its stored output is its stored input, which shows how that was converted."""
    source = onnx({"x": shape}, ["y = Identity x"])
    types: dict[str, Any] = {"input_type": {"x": format}, "output_type": {"y": format}}
    with warnings.catch_warnings(action="ignore"):
        return chimera.Model(chimera.compile(source, ranges={"x": (-1, 1)}, **types, **options))


def released_noise(model: chimera.Model, seed: list[int]) -> dict[str, Array]:
    """The inputs of test/compatibility/released_blobs.c."""
    inputs = {}
    for tensor in model.inputs:
        values = []
        for _ in range(int(numpy.prod(tensor.shape))):
            seed[0] = (seed[0] * 1664525 + 1013904223) % 2**32
            value = (seed[0] ^ 2**31) - 2**31 >> 32 - 8 * tensor.dtype.itemsize
            values.append(
                {"uint8": value + 128, "int8": value}.get(tensor.dtype.name, int(value / 2))
            )
        inputs[tensor.name] = numpy.array(values, tensor.dtype).reshape(tensor.shape)
    return inputs


class Values(Case):
    def test_released_blobs_give_their_stored_bytes(self) -> None:
        for name in ["attention-fx32", "recurrent-int8", "spectrum-int8", "tflite-uint8"]:
            path = ROOT / "test/compatibility/version-1" / f"{name}.chm"
            for backend, threads in [(None, None), ("portable", 2)]:
                with self.subTest(name), warnings.catch_warnings(action="ignore"):
                    model, seed = chimera.Model(path, backend=backend, threads=threads), [1]
                    runs = [model.run(released_noise(model, seed), raw=True) for _ in range(2)]
                    found = b"".join(array.tobytes() for run in runs for array in run.values())
                    self.assertEqual(found, path.with_suffix(".out").read_bytes())
        self.assertEqual(model.backend, "portable")

    def test_real_values_round_to_even_and_saturate(self) -> None:
        values = numpy.concatenate([numpy.arange(-300, 300) / 8, 30 * noise(400)])
        for format, zero in [("int8", -7), ("uint8", 131), ("int16", 0)]:
            model, limits = copier([1000], f"{format}:0.25:{zero}"), numpy.iinfo(format)
            expected = numpy.clip(numpy.rint(values * 4) + zero, limits.min, limits.max)
            with self.subTest(format), warnings.catch_warnings(action="ignore"):
                self.assert_same(model.run(values, raw=True)["y"], expected.astype(format))
                self.assert_same(model.run(values)["y"], ((expected - zero) / 4).astype("f4"))

    def test_single_precision_rounds_to_bytes_as_double_does(self) -> None:
        """Each sample has one value at or near a tie, so that no other one decides its path."""
        for format, zero in [("int8", -128), ("int8", 5), ("uint8", 255)]:
            model, limits = copier([8], f"{format}:0.0137:{zero}"), numpy.iinfo(format)
            scale = model.inputs[0].scale
            ties = numpy.arange(limits.min - 2, limits.max + 2) - zero + 0.5
            values = numpy.zeros((ties.size * 81, 8), "f4")
            values[:, 3] = ((ties[:, None] + numpy.arange(-40, 41) / 2**17) * scale).flat
            expected = numpy.rint(values.astype("f8") / scale) + zero
            with self.subTest(format), self.warns("saturated"):
                found = model.run(values, raw=True)["y"]
                self.assert_same(found, expected.clip(limits.min, limits.max).astype(format))

    def test_any_real_type_and_layout(self) -> None:
        model = copier([3, 5, 30], "int16:1")
        values = numpy.rint(50 + 50 * noise(2, 3, 5, 30))
        unaligned = numpy.frombuffer(b"." + values.tobytes(), "f4", offset=1).reshape(values.shape)
        forms = [values.astype(kind) for kind in [*"edgbBhHiIqQ", ">f4", ">i2"]]
        forms += [
            unaligned,
            numpy.asfortranarray(values),
            values[::-1, :, ::-1].copy()[::-1, :, ::-1],
        ]
        forms += [
            numpy.repeat(values, 2, axis)[(*[slice(None)] * axis, slice(0, None, 2))]
            for axis in range(4)
        ]
        for index, form in enumerate([*forms, values.tolist()]):
            with self.subTest(index):
                self.assert_same(model.run(form)["y"], values)
        self.assert_same(model.run(values > 50)["y"], (values > 50).astype("f4"))
        repeated = numpy.broadcast_to(values[0, 0, :, :1], values.shape)
        self.assert_same(model.run(repeated)["y"], repeated)

    def test_which_arrays_hold_stored_values(self) -> None:
        model, numbers = copier([3], "int8:0.5:10"), numpy.array([2, 12, -4])
        stored, real = numpy.array([-4, 1, -7], "f4"), numbers.astype("f4")
        self.assert_same(model.run(numbers.astype("i1"))["y"], stored)
        self.assert_same(model.run(numbers)["y"], real)
        self.assert_same(model.run(numbers, raw=True)["y"], numbers.astype("i1"))
        self.assert_same(model.run(real, raw=True)["y"], numpy.array([14, 34, 2], "i1"))
        self.assertEqual(model.inputs, (chimera.Tensor("x", (3,), numpy.dtype("i1"), 0.5, 10, 0),))

    def test_saturation_is_never_silent(self) -> None:
        model = dense(precision="int8")
        for value in [1.5, 1e9, numpy.inf, -numpy.inf]:
            with self.subTest(value), self.warns("beyond the range of input 'x'") as caught:
                model.run(numpy.where(numpy.arange(16) == 9, value, 0))
            self.assertEqual(caught.filename, __file__)
        with self.warns("input 'x'"):
            copier([1], "int8:1").run([128], raw=True)
        with warnings.catch_warnings(action="ignore"):
            narrow = dense(output_type={"y": "int8:1/128"})
        with self.warns("output 'y'"):
            narrow.run(SAMPLES)

    def test_results_are_the_caller_s_own(self) -> None:
        model, sample = dense(), SAMPLES[0].copy()
        first = model.run(sample)["y"]
        kept = first.copy()
        model.run(SAMPLES[1])
        self.assert_same(first, kept)
        self.assert_same(sample, SAMPLES[0])

    def test_a_shipped_graph_by_name(self) -> None:
        model = chimera.Model("waveformer-small")
        for file in (ROOT / "graphs/waveformer/examples").glob("wrist_*.csv"):
            logits = model.run(numpy.loadtxt(file, delimiter=",", skiprows=1).T)["logits"]
            self.assertEqual(model.labels[logits.argmax()], file.stem)
            (row,) = command_json("run", "waveformer-small", file)
            numpy.testing.assert_allclose(logits[0], row["outputs"]["logits"], rtol=1e-7)


class Shapes(Case):
    def test_batches(self) -> None:
        model = dense()
        one_by_one = numpy.concatenate([model.run(sample)["y"] for sample in SAMPLES])
        self.assertGreater(snr(SAMPLES @ WEIGHTS, one_by_one), 30)
        self.assert_same(model.run(SAMPLES)["y"], one_by_one)
        self.assert_same(model.run(SAMPLES[:, None])["y"], one_by_one[:, None])
        self.assert_same(model.run(SAMPLES[:1, None])["y"], one_by_one[:1, None])
        self.assert_same(model.run({"x": SAMPLES[:1]})["y"], one_by_one[:1])
        self.assert_same(model.run(SAMPLES[:0])["y"], one_by_one[:0])

    def test_windows_of_a_recording(self) -> None:
        model = chimera.Model(chimera.compile(SMOOTHER, calib=noise(16, 2, 32), precision="fx32"))
        recording = noise(2, 53, seed=3) / 2
        expected = [smoothed(recording[:, start : start + 32]) for start in (0, 7, 14, 21)]
        self.assertGreater(snr(expected, model.run(recording, hop=7)["y"]), 30)
        self.assertEqual(model.run(recording[:, :32], hop=7)["y"].shape, (1, 3, 1))
        with self.warns("no run covers its last 1 of 53 steps"):
            self.assertEqual(len(model.run(recording, hop=10)["y"]), 3)
        with self.refuses("add hop=N"):
            model.run(recording)
        with self.refuses("hop takes a positive"):
            model.run(recording, hop=0)

    def test_audio_is_repeated_or_cut(self) -> None:
        source = onnx({"x": [1, 8]}, ["y = Neg x"])
        model = chimera.Model(
            chimera.compile(source, ranges={"x": (-1, 1), "y": (-1, 1)}, audio=4, precision="fx32")
        )
        clip = numpy.arange(1, 11, dtype=numpy.int16) * 1024
        self.assert_same(model.run(clip[:3])["y"] * -32, numpy.array([[1, 2, 3] * 3], "f4")[:, :8])
        with self.warns("cut to the first 2 s of 2.5 s"):
            self.assert_same(model.run(clip / 32768)["y"], -clip[None, :8].astype("f4") / 32768)

    def test_tflite_inputs_by_their_signature_s_names(self) -> None:
        folder = CASES / "keras_signature_order"
        names = ["audio", "motion", "context"]
        inputs = {name: numpy.load(folder / f"input_{i}.npy") for i, name in enumerate(names)}
        outputs = chimera.Model(chimera.compile(folder / "model.tflite", calib=inputs)).run(inputs)
        for index, found in enumerate(outputs.values()):
            self.assertGreater(snr(numpy.load(folder / f"output_{index}.npy"), found), 25)


class Refusals(Case):
    def test_bad_arrays(self) -> None:
        model = dense()
        wrong: list[tuple[Any, type[Exception], str]] = [
            (
                SAMPLES[:, :15],
                ValueError,
                r"input 'x': it takes the shape \(1, 16\), not \(8, 15\)",
            ),
            (SAMPLES[0].reshape(4, 4), ValueError, "transpose or reshape"),
            (1.0, ValueError, r"not \(\)"),
            (numpy.full(16, numpy.nan), ValueError, "input 'x' has a NaN"),
            (numpy.ma.masked_less(SAMPLES, 0), ValueError, "masked"),
            ({"z": SAMPLES}, ValueError, "no input 'z'; its inputs are: x"),
            ({}, ValueError, "input 'x' is missing"),
            (SAMPLES * 1j, TypeError, "input 'x' takes real numbers, not complex64"),
            ("samples.npy", TypeError, "not str"),
            (None, TypeError, "not NoneType"),
        ]
        for value, kind, message in wrong:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                model.run(value)

    def test_several_inputs(self) -> None:
        a = noise(8, 4)
        model = chimera.Model(chimera.compile(DIFFERENCE, calib=[a, -a]))
        with self.assertRaisesRegex(TypeError, "a dict with an array for each input: a, b"):
            model.run(a)
        with self.refuses("a has 8, b has 1"):
            model.run({"a": a, "b": a[0]})

    def test_bad_blobs(self) -> None:
        blob = dense().blob
        flipped = bytearray(blob)
        flipped[-20] ^= 1
        for graph, message in [
            (b"", "empty"),
            (blob[:-8], "cut short"),
            (bytes(flipped), "checksum"),
            (DENSE, "not a chimera blob"),
            ((ROOT / "test/compatibility/version-1/custom.chm").read_bytes(), "needs an op"),
        ]:
            with self.subTest(message), self.refuses(message):
                chimera.Model(graph)
        with self.refuses("--backend takes one of .*portable"):
            chimera.Model(blob, backend="abacus")
        with self.assertRaisesRegex(FileNotFoundError, "asvspoof, waveformer"):
            chimera.Model("no_such_graph")

    def test_a_model_keeps_its_own_copy_of_the_blob(self) -> None:
        expected, blob = dense().run(SAMPLES)["y"], bytearray(b"." + dense().blob)
        model = chimera.Model(memoryview(blob)[1:])
        blob[:] = bytes(len(blob))
        self.assert_same(model.run(SAMPLES)["y"], expected)


class State(Case):
    STEPS = numpy.arange(24, dtype=numpy.float32).reshape(6, 4) / 4

    def test_it_carries_on_until_a_reset(self) -> None:
        model, sums = running_sum(), self.STEPS.cumsum(axis=0)
        self.assert_same(model.run(self.STEPS[0])["sum"], sums[0])
        self.assert_same(model.run(self.STEPS[1:])["sum"], sums[1:])
        self.assert_same(model.run(self.STEPS, reset=True)["sum"], self.STEPS)
        model.reset()
        self.assert_same(model.run(self.STEPS)["sum"], sums)

    def test_save_and_restore(self) -> None:
        model, other = running_sum(), running_sum()
        model.run(self.STEPS[:3])
        state = model.save_state()
        other.restore_state(state)
        for bad, message in [
            (state[:-1], "cut short"),
            (state[:-1] + b"\x55", "checksum"),
            (dense().save_state(), "not a state saved from this blob"),
        ]:
            with self.subTest(message), self.refuses(message):
                other.restore_state(bad)
        self.assert_same(other.run(self.STEPS[3:])["sum"], self.STEPS.cumsum(axis=0)[3:])

    def test_a_refused_batch_leaves_it_as_it_was(self) -> None:
        model, steps = running_sum(), self.STEPS.copy()
        model.run(steps[1])
        steps[4, 2] = numpy.nan
        with self.refuses("sample 4 of input 'x' has a NaN"):
            model.run(steps)
        with self.refuses("NaN"):
            model.run(steps[4], reset=True)
        self.assert_same(model.run(steps[2])["sum"], steps[1] + steps[2])
