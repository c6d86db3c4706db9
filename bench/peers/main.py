"""Time chimera beside ONNX Runtime, OpenVINO and LiteRT, on Linux."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import cases
import folder
import report
from chart import chart
from compare import compare
from engine import Settings


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev peers", description=__doc__)
    parser.add_argument("models", nargs="*", help="names, or folders of models; by default, all")
    parser.add_argument(
        "--min-snr",
        type=float,
        action="append",
        default=[],
        metavar="DB",
        help="also compile a folder's models with this; repeats",
    )
    parser.add_argument("--threads", type=positive, default=1, help="for every runtime")
    parser.add_argument("--rounds", type=positive, default=100, help="turns that each one gets")
    parser.add_argument("--avx2", action="store_true", help="hide newer instruction sets from all")
    parser.add_argument("--reference-data", type=Path, help="adds the MLPerf Tiny models")
    parser.add_argument("--build", type=Path, default=Path("build"), help="Meson's build folder")
    arguments = parser.parse_args()
    known = cases.available(arguments.reference_data)
    arguments.cases = {}
    for name in arguments.models or known:
        if name in known:
            arguments.cases[name] = known[name]
        elif Path(name).is_dir() and (found := folder.available(Path(name), arguments.min_snr)):
            arguments.cases |= found
        else:
            parser.error(f"{name} is no folder of models, and the names are {', '.join(known)}")
    if arguments.min_snr and set(arguments.models) <= set(known):
        parser.error("--min-snr needs a folder of models")
    return arguments


def restart_with_avx2_only(settings: Settings) -> None:
    library = settings.build / "bench/peers/avx2_only.so"
    if not library.exists():
        sys.exit("--avx2 needs Linux on x86-64")
    if os.environ.get("LD_PRELOAD") != str(library):
        os.execve(sys.executable, sys.orig_argv, os.environ | {"LD_PRELOAD": str(library)})


def peak_rates(settings: Settings) -> dict[str, float]:
    lines = subprocess.check_output([settings.build / "bench/peers/peak"], text=True).splitlines()
    return {backend: float(rate) for backend, rate in map(str.split, lines)}


def main() -> None:
    arguments = parse_arguments()
    settings = Settings(arguments.build.resolve(), arguments.threads)
    if arguments.avx2:
        restart_with_avx2_only(settings)
    settings.scratch.mkdir(exist_ok=True)

    results = []
    for name, make_case in arguments.cases.items():
        print(f"timing {name}", file=sys.stderr)
        results.append(compare(name, make_case(settings), arguments.rounds, settings))

    summary = report.summary(results, settings.threads, peak_rates(settings))
    outputs = {
        "summary.md": summary,
        "forms.md": report.every_form(results),
        "chart.svg": chart(results, report.conditions(results[0].backend, settings.threads)),
    }
    print(summary)
    for name, content in outputs.items():
        (settings.scratch / name).write_text(content)
        print(f"wrote {settings.scratch / name}", file=sys.stderr)


if __name__ == "__main__":
    main()
