"""chimera.compile, against NumPy, other runtimes' stored outputs and the program's own blobs."""

import contextlib
import io
import json
import re
from typing import Any

import numpy
from support import (
    CASES,
    DENSE,
    DIFFERENCE,
    WEIGHTS,
    Case,
    command,
    noise,
    onnx,
    snr,
)

import chimera

SAMPLES = noise(32, 16)


class Results(Case):
    def test_the_three_lines(self) -> None:
        blob = chimera.compile(str(self.saved("model.onnx", DENSE)), calib=SAMPLES)
        model = chimera.Model(blob)
        outputs = model.run(SAMPLES[0])
        self.assertIs(type(blob), bytes)
        self.assertEqual(list(outputs), ["y"])
        self.assertGreater(snr(SAMPLES[:1] @ WEIGHTS, outputs["y"]), 30)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["model.onnx"])

    def test_outputs_of_other_runtimes(self) -> None:
        for name in ["keras3_lstm", "mask_input_minus_infinity", "key_value_cache", "conv_integer"]:
            with self.subTest(name):
                folder = CASES / name
                inputs = [numpy.load(path) for path in sorted(folder.glob("input_*.npy"))]
                calib = sorted(folder.glob("calib_*.npy")) or inputs
                model = chimera.Model(chimera.compile(next(folder.glob("model.*")), calib=calib))
                names = [tensor.name for tensor in model.inputs]
                outputs = model.run(dict(zip(names, inputs, strict=True)))
                least = json.loads((folder / "case.json").read_text()).get("min_snr", numpy.inf)
                for index, found in enumerate(outputs.values()):
                    expected = numpy.load(folder / f"output_{index}.npy")
                    self.assertEqual(found.dtype, expected.dtype)
                    self.assertGreaterEqual(snr(expected, found), least)

    def test_a_quantised_model_as_bytes_gives_litert_s_bits(self) -> None:
        folder = CASES / "tflite_int4_weights"
        model = chimera.Model(chimera.compile(bytearray((folder / "model.tflite").read_bytes())))
        (found,) = model.run(numpy.load(folder / "input_0.npy"), raw=True).values()
        self.assert_same(found, numpy.load(folder / "output_0.npy"))


class Calibration(Case):
    def test_every_form_gives_the_program_s_blob(self) -> None:
        model, file = self.saved("m.onnx", DENSE), self.saved("é =.npy", SAMPLES)
        halves = [self.saved("a.npy", SAMPLES[:16]), self.saved("b.npy", SAMPLES[16:])]
        command("compile", model, "--calib", file, "-o", self.folder / "m.chm")
        forms: dict[str, Any] = {
            "array": SAMPLES,
            "doubles by columns": numpy.asfortranarray(SAMPLES, ">f8"),
            "strided": numpy.repeat(SAMPLES, 2, axis=1)[:, ::2],
            "lists": SAMPLES.tolist(),
            "arrays": list(SAMPLES),
            "generator": (SAMPLES[i : i + 8] for i in range(0, 32, 8)),
            "dict": {"x": SAMPLES},
            "dicts": [{"x": sample} for sample in SAMPLES],
            "path": file,
            "text": str(file),
            "paths": halves,
            "dict of paths": {"x": halves},
        }
        for name, calib in forms.items():
            with self.subTest(name):
                blob = chimera.compile(DENSE, calib=calib)
                self.assertEqual(blob, (self.folder / "m.chm").read_bytes())

    def test_several_inputs_go_by_name(self) -> None:
        a, b = noise(16, 4), 50 * noise(16, 4, seed=1)
        model = chimera.Model(chimera.compile(DIFFERENCE, calib={"b": b, "a": a}))
        self.assertGreater(snr(a - b, model.run({"a": a, "b": b})["y"]), 30)
        self.assertGreater(model.inputs[1].scale, model.inputs[0].scale)

    def test_bad_samples(self) -> None:
        with_nan = SAMPLES.copy()
        with_nan[3, 5] = numpy.nan
        for calib, message in [
            (None, "--calib"),
            ([], "calib is empty"),
            (SAMPLES[:0], "<calib>: it holds no numbers"),
            (SAMPLES[:, :15], "<calib>: its shape is 32x15, but input 'x' is 1x16"),
            ([SAMPLES, with_nan], r"<calib\[1\]>: value 5 of sample 3 is NaN"),
            ({"z": SAMPLES}, "no input 'z'"),
            ([[1, 2], [3]], "calib: .*inhomogeneous"),
        ]:
            with self.subTest(message), self.refuses(message):
                chimera.compile(DENSE, calib=calib)
        with self.assertRaisesRegex(TypeError, "calib takes real numbers, not complex64"):
            chimera.compile(DENSE, calib=SAMPLES * 1j)
        with self.assertRaises(FileNotFoundError):
            chimera.compile(DENSE, calib=self.folder / "absent.npy")


class Keywords(Case):
    def test_every_flag_of_the_program_is_a_keyword(self) -> None:
        flags = re.findall(r"^  -+([\w-]+)", command("compile", "--help"), re.MULTILINE)
        self.assertIn("max-arena", flags)
        absent: dict[str, Any] = {flag.replace("-", "_"): None for flag in flags}
        chimera.compile(DENSE, **{**absent, "calib": SAMPLES})
        for keyword in absent:
            self.assertIn(f"\n  {keyword}=", chimera.compile.__doc__ or "")

    def test_values_mean_what_the_flags_do(self) -> None:
        source = onnx({"x": ["n", "k"], "g": [3]}, ["p = MatMul x w", "y = Mul p g"], w=WEIGHTS)
        flags = (
            "--shape x=1x16 --set g=1.0,-0.5,2.0 --input-type x=int8:0.0078125:3"
            " --output-type y=int16 --labels é,b,c --tune cortex-m4 --weight-bits 7"
            " --max-arena 4kB --min-snr 20.5 --no-names --scale 1/2"
        )
        command(
            *("compile", self.saved("m.onnx", source), "-o", self.folder / "m.chm"),
            *("--calib", self.saved("s.npy", SAMPLES), *flags.split()),
        )
        blob = chimera.compile(
            source,
            calib=SAMPLES,
            shape={"x": (1, 16)},
            set={"g": numpy.array([1, -0.5, 2])},
            input_type={"x": (numpy.int8, 1 / 128, 3)},
            output_type="y=int16",
            labels=["é", "b", "c"],
            tune="cortex-m4",
            weight_bits=numpy.int64(7),
            max_arena=4096,
            min_snr=20.5,
            no_names=True,
            no_fuse=False,
            scale=0.5,
        )
        self.assertEqual(blob, (self.folder / "m.chm").read_bytes())
        self.assertEqual(chimera.Model(blob).labels, ("é", "b", "c"))

    def test_files_that_it_writes(self) -> None:
        ranges, output = self.folder / "r.tranges", self.folder / "named.chm"
        model = self.saved("net.onnx", DENSE)
        chimera.compile(model, calib=SAMPLES, save_ranges=ranges, emit_c=self.folder / "c")
        self.assertEqual(sorted(p.name for p in (self.folder / "c").iterdir()), ["net.c", "net.h"])
        measured = json.loads(ranges.read_text())
        numpy.testing.assert_allclose(numpy.ravel(measured["x"]), [SAMPLES.min(), SAMPLES.max()])
        blob = chimera.compile(model, ranges=ranges, o=output)
        self.assertEqual(blob, output.read_bytes())
        self.assertEqual(blob, chimera.compile(model, ranges=measured))

    def test_a_front_end_as_a_file_or_as_bytes(self) -> None:
        spread, samples = noise(5, 16, seed=4), noise(32, 5)
        front = onnx({"raw": [1, 5]}, ["features = MatMul raw s"], s=spread)
        for frontend in (front, self.saved("front.onnx", front)):
            blob = chimera.compile(DENSE, frontend=frontend, calib=samples)
            found = chimera.Model(blob).run({"raw": samples})["y"]
            self.assertGreater(snr(samples @ spread @ WEIGHTS, found), 25)
            self.assertGreater(
                chimera.validate(blob, DENSE, samples, frontend=frontend)["snr_db"], 25
            )

    def test_a_library_with_metadata(self) -> None:
        metadata = {"version": 1.5, "note": "--a=b, é"}
        blob = chimera.compile(
            DENSE, calib=SAMPLES, metadata=metadata, emit_library=self.folder / "a"
        )
        self.assertEqual(chimera.inspect(blob)["metadata"], {**metadata, "version": "1.5"})
        self.assertEqual(chimera.compile(blob, emit_library=self.folder / "b"), blob)
        sources = [(self.folder / name / "src/model.h").read_text() for name in "ab"]
        self.assertEqual(sources[0], sources[1])

    def test_it_prints_only_when_asked(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            chimera.compile(DENSE, calib=SAMPLES)
            self.assertEqual(printed.getvalue(), "")
            chimera.compile(DENSE, calib=SAMPLES, print_ranges=True)
        self.assertRegex(printed.getvalue(), r"(?s)^Tensor +Shape.*Arena.*SNR against float")

    def test_wrong_keywords(self) -> None:
        wrong: list[tuple[dict[str, Any], type[Exception], str]] = [
            ({"max_arenas": 1}, TypeError, "did you mean 'max_arena'"),
            ({"no_fuse": "yes"}, TypeError, "no_fuse takes True or False"),
            ({"max_arena": True}, TypeError, "max_arena takes BYTES"),
            ({"tune": object()}, TypeError, "not object"),
            ({"tune": "--no-fuse"}, chimera.Error, "--tune takes .*not '--no-fuse'"),
            ({"weight_bits": 9}, chimera.Error, "--weight-bits takes 2 to 8"),
            ({"labels": ["a,b", "c"]}, chimera.Error, "'a,b' would be split"),
            ({"labels": "a\0,b,c"}, ValueError, "null"),
        ]
        for options, kind, message in wrong:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                chimera.compile(DENSE, calib=SAMPLES, **options)


class Messages(Case):
    def test_an_unfaithful_blob_warns_at_the_caller_s_line(self) -> None:
        with self.warns("<model>: .*dB") as caught:
            chimera.compile(DENSE, calib=SAMPLES, output_type={"y": "int8:8"})
        self.assertEqual(caught.filename, __file__)

    def test_bad_models(self) -> None:
        for model in [b"", DENSE[:100], b"not a model"]:
            with self.subTest(model[:12]), self.refuses("^<model>: "):
                chimera.compile(model, calib=SAMPLES)
        with self.refuses("this is a compiled graph"):
            chimera.compile(chimera.compile(DENSE, calib=SAMPLES))
        with self.assertRaises(FileNotFoundError):
            chimera.compile(self.folder / "absent.onnx")
        with self.assertRaisesRegex(TypeError, "model takes a path or bytes, not int"):
            chimera.compile(3)  # type: ignore[arg-type]
