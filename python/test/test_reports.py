"""validate, inspect and cost, against figures worked out here and the program's JSON."""

import numpy
from support import DENSE, WEIGHTS, Case, command, command_json, noise, snr

import chimera

SAMPLES = noise(20, 16)
LABELS = ["label", 'say "b"', "c;d"]


class Reports(Case):
    def setUp(self) -> None:
        super().setUp()
        self.blob = chimera.compile(DENSE, calib=SAMPLES, labels=LABELS, precision="int8")

    def test_validate(self) -> None:
        model, expected = chimera.Model(self.blob), SAMPLES.astype(float) @ WEIGHTS
        found, classes = model.run(SAMPLES)["y"], expected.argmax(axis=1)
        classes[:5] = (classes[:5] + 1) % 3
        for truth in [classes, [LABELS[index] for index in classes]]:
            report = chimera.validate(model, DENSE, SAMPLES, truth=truth)
            self.assertAlmostEqual(report["snr_db"], snr(expected, found), places=2)
            self.assertAlmostEqual(report["max_error"], abs(expected - found).max(), places=5)
            self.assertEqual(report["reference_accuracy"], 0.75)

    def test_validate_on_files_is_the_program_s(self) -> None:
        files = self.saved("m.chm", self.blob), self.saved("m.onnx", DENSE)
        samples = self.saved("s.npy", SAMPLES)
        report = chimera.validate(*files, samples, scale="1/2")
        self.assertEqual(report, command_json("validate", *files, samples, "--scale", "1/2"))

    def test_validate_leaves_nothing_out_silently(self) -> None:
        with self.warns("<samples>: .* saturated"):
            chimera.validate(self.blob, DENSE, 9 * SAMPLES)
        with self.refuses(r"<samples\[0\]>: .* NaN"):
            chimera.validate(self.blob, DENSE, [SAMPLES * numpy.nan, SAMPLES])

    def test_inspect(self) -> None:
        report = chimera.inspect(self.blob)
        self.assertEqual((report["macs"], report["blob_bytes"]), (16 * 3, len(self.blob)))
        self.assertEqual(report["labels"], LABELS)
        self.assertEqual(chimera.inspect("asvspoof"), command_json("inspect", "asvspoof"))
        with self.refuses("cut short"):
            chimera.inspect(self.blob[:200])

    def test_cost(self) -> None:
        page = self.folder / "cost.html"
        report = chimera.cost(
            self.blob, array=(4, 16), sweep={"ocm_size": ["64kB", 1 << 20]}, html=page
        )
        flags = ["--array", "4x16", "--sweep", "ocm-size=64kB,1MB"]
        self.assertEqual(report, command_json("cost", self.saved("m.chm", self.blob), *flags))
        self.assertEqual([p["hardware"]["ocm_bytes"] for p in report["sweep"]], [1 << 16, 1 << 20])
        self.assertIn("<svg", page.read_text())

    def test_cost_of_a_model_that_is_not_compiled(self) -> None:
        for model in (DENSE, self.saved("m.onnx", DENSE)):
            report = chimera.cost(model)
            self.assertEqual((report["from_shapes"], report["macs"]), (True, 16 * 3))

    def test_version(self) -> None:
        self.assertEqual(command("--version").split(), ["chimera", chimera.__version__])
