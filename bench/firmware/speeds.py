"""Times probes on this machine, and fits each row of the table of speeds by least squares."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fit import TFLITE_BLOBS, Array, not_negative_solution, output_of

GRAPHS = 480
# Each node keeps its least time, from rounds far enough apart to miss a busy spell.
ROUNDS = 5
# In picoseconds. Errors count in proportion to a node's time and this, so tiny nodes count less.
SMALL_NODE = 5e5
# A row has a term for each so many probes, lest it fit their noise.
PROBES_FOR_TERM = 3
# The compiler's budgets for trials are in the table's time. So that they do not depend on this
# machine, the table is scaled until the median large int8 convolution takes so long for a MAC.
NOMINAL_MAC, LARGE_MACS = 2.5, 5e6
TABLE = Path("lib/compiler/speeds.c")

Row = tuple[str, int, int]  # op, input size, variant


@dataclass
class Node:
    row: Row
    runs: float
    time: float  # of one run, in picoseconds
    counts: Array  # in the order of chm_speed's prices


Graphs = dict[Path, list[Node]]


def make_probes(build: Path, work: Path) -> list[Path]:
    blobs = [work / f"{number}.chm" for number in range(GRAPHS)]
    for blob in blobs:
        output_of(build / "bench/firmware/probe", "make", "x86-64", blob.stem, blob)
    return blobs


def time_nodes(build: Path, blob: Path, cache: str) -> list[Node]:
    lines = output_of(build / "bench/firmware/probe", "time", blob, cache).splitlines()
    return [
        Node((op, int(size), int(variant)), float(runs), float(time), np.array([1, *counts], float))
        for op, size, variant, runs, time, *counts in map(str.split, lines)
    ]


def least_times(rounds: list[Graphs]) -> Graphs:
    return {
        blob: [
            min(tries, key=lambda node: node.time)
            for tries in zip(*(graphs[blob] for graphs in rounds), strict=True)
        ]
        for blob in rounds[0]
    }


def fit_row(nodes: list[Node]) -> Array:
    counts = np.array([node.counts for node in nodes])
    times = np.array([node.time for node in nodes])
    weights = 1 / (times + SMALL_NODE)
    terms = [term for term in (1, 2, 0, 3, 4) if counts[:, term].any()]  # most telling first
    terms = terms[: max(len(nodes) // PROBES_FOR_TERM, 1)]
    prices = np.zeros(counts.shape[1])
    prices[terms] = not_negative_solution(counts[:, terms] * weights[:, None], times * weights)
    return prices


def fit(nodes: list[Node]) -> dict[Row, Array]:
    rows = defaultdict(list)
    for node in nodes:
        rows[node.row].append(node)
    return {row: fit_row(rows[row]) for row in sorted(rows)}


def estimate(prices: dict[Row, Array], node: Node) -> float:
    """As chm_speed_of chooses a row."""
    op, size, variant = node.row
    row = max(prices, key=lambda row: (row[0] == op, row[2] == variant, row[1] == size))
    return float(prices[row] @ node.counts)


def errors_text(prices: dict[Row, Array], nodes: list[Node]) -> str:
    errors = [abs(estimate(prices, node) / node.time - 1) for node in nodes]
    median, most = np.percentile(errors, [50, 90])
    return f"{len(nodes):5} nodes; half within {median:4.0%}, 9 in 10 within {most:4.0%}"


def report(prices: dict[Row, Array], probes: list[Node], models: Graphs) -> None:
    for op in sorted({row[0] for row in prices}):
        print(f"{op:26}{errors_text(prices, [node for node in probes if node.row[0] == op])}")
    print(f"{'all probes':26}{errors_text(prices, probes)}")
    for blob, nodes in models.items():
        estimated = sum(estimate(prices, node) * node.runs for node in nodes)
        error = estimated / sum(node.time * node.runs for node in nodes) - 1
        print(f"{blob.stem:26}{errors_text(prices, nodes)}; in all {error:+.0%}")


def write_table(prices: dict[Row, Array], probes: list[Node]) -> None:
    large = [node for node in probes if node.row[0] == "conv" and node.counts[1] > LARGE_MACS]
    scale = NOMINAL_MAC / np.median([node.time / node.counts[1] for node in large])
    print(f"The table has {scale:.2f} of this machine's times.")
    lines = [
        "/* Written by bench/firmware/speeds.sh. */",
        '#include "lib/compiler/target.h"\n#include "ops/core/codes.h"\n\n/* clang-format off */',
        "const chm_speed chm_speeds[] = {",
    ]
    for (op, size, variant), row in prices.items():
        cells = ", ".join(f"{float(f'{scale * price:.3g}'):.8g}" for price in row)
        lines.append(f"    {{CHM_OP_{op.upper()}, {size}, {variant}, {cells}}},")
    lines += [
        "};\n/* clang-format on */\n",
        "const size_t chm_speed_count = sizeof chm_speeds / sizeof *chm_speeds;\n",
    ]
    TABLE.write_text("\n".join(lines))


def probes_among(graphs: Graphs, made: list[Path]) -> list[Node]:
    released = [node for blob in TFLITE_BLOBS for node in graphs[blob]]
    return [node for blob in made for node in graphs[blob]] + [
        node for node in released if node.row[0].startswith("tflite")
    ]


def main(build: Path, models: list[Path]) -> None:
    with TemporaryDirectory() as work:
        made = make_probes(build, Path(work))
        caches = dict.fromkeys(made + TFLITE_BLOBS, "warm") | dict.fromkeys(models, "cold")
        rounds = [
            {blob: time_nodes(build, blob, cache) for blob, cache in caches.items()}
            for _ in range(ROUNDS)
        ]
    graphs = least_times(rounds)
    probes = probes_among(graphs, made)
    prices = fit(probes)
    report(prices, probes, {blob: graphs[blob] for blob in models})
    write_table(prices, probes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(word) for word in sys.argv[2:]])
