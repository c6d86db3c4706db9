"""Runs probes on each board, prices each term by least squares, and weighs each op's code."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

# Each board and its tuning, in the order of the table's columns.
BOARDS = {"cortex-m4": "cortex-m4", "cortex-m55": "cortex-m55", "rv32imac": "generic"}
GRAPHS = 200
# The importer makes TFLite's elementwise rules and softmax, so released blobs are their probes.
TFLITE_BLOBS = sorted(Path("test/compatibility").glob("version-1*/tflite*.chm"))
# What a program calls, besides its ops.
CALLS = ["load_subset", "arena_size", "input", "output", "bind", "run", "status_text"]
# Errors count in proportion to a node's instructions and this, so tiny nodes count for less.
SMALL_NODE = 5000
TABLE = Path("lib/compiler/firmware/fitted.c")

Array = NDArray[np.float64]


@dataclass
class Node:
    op: str = ""
    instructions: float = 0
    terms: dict[str, float] = field(default_factory=lambda: defaultdict(float))


def output_of(*words: object) -> str:
    command = [str(word) for word in words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(build: Path, board: str, blob: Path) -> tuple[list[Node], int]:
    """A blob's nodes, and the stack that it takes."""
    nodes: dict[str, Node] = defaultdict(Node)
    for line in output_of(
        build / "bench/firmware/probe", "terms", BOARDS[board], blob
    ).splitlines():
        index, nodes[line.split()[0]].op, term, count = line.split("\t")
        nodes[index].terms[term] += float(count)
    program = build / "firmware" / board / "test/firmware/run_blob"
    report = output_of("ports/emulate.sh", board, program, blob, "--whole-nodes")
    for index, count in re.findall(r"^node (\d+) (\d+)", report, re.MULTILINE):
        nodes[index].instructions += float(count)
    stack = max(int(size) for size in re.findall(r"_stack (\d+)", report))
    return [node for node in nodes.values() if node.terms], stack


def run_probes(build: Path, board: str, work: Path) -> tuple[list[Node], int]:
    nodes, stacks = [], []
    for number in range(GRAPHS):
        output_of(
            build / "bench/firmware/probe", "make", BOARDS[board], number, work / "probes.chm"
        )
        found, stack = measure(build, board, work / "probes.chm")
        nodes += found
        stacks.append(stack)
    for blob in TFLITE_BLOBS:
        nodes += [node for node in measure(build, board, blob)[0] if node.op.startswith("tflite")]
    return nodes, max(stacks)


def not_negative_solution(a: Array, b: Array) -> Array:
    """Least squares by Lawson and Hanson's method, on the normal equations."""
    norms = np.linalg.norm(a, axis=0)
    gram, aim = (a / norms).T @ (a / norms), (a / norms).T @ b
    x, free = np.zeros(len(aim)), np.zeros(len(aim), dtype=bool)
    while (slope := np.where(free, 0, aim - gram @ x)).max() > 1e-6:
        free[slope.argmax()] = True
        while True:
            best = np.zeros(len(aim))
            best[free] = np.linalg.solve(gram[np.ix_(free, free)], aim[free])
            blocked = free & (best <= 0)
            if not blocked.any():
                break
            x += (best - x) * (x[blocked] / (x[blocked] - best[blocked])).min()
            free &= x > 1e-12
        x = best
    return x / norms


def fit(nodes: list[Node]) -> dict[str, float]:
    """Each term's price. Prints how far the estimates of each op's probes are out."""
    terms = sorted({term for node in nodes for term in node.terms})
    counts = np.array([[node.terms.get(term, 0) for term in terms] for node in nodes])
    counted = np.array([node.instructions for node in nodes])
    weights = 1 / (counted + SMALL_NODE)
    prices = not_negative_solution(counts * weights[:, None], counted * weights)
    errors = np.abs(counts @ prices - counted) * weights
    for op in sorted({node.op for node in nodes}):
        own = errors[[node.op == op for node in nodes]]
        median, most = np.percentile(own, [50, 90])
        print(
            f"  {op:22}{len(own):5} probes; half within {median:4.0%}, 9 in 10 within {most:4.0%}"
        )
    return dict(zip(terms, prices.tolist(), strict=True))


def linked_sections(link: list[str], work: Path, symbols: list[str]) -> dict[str, int]:
    """The bytes of each section that is in flash when these symbols are kept."""
    kept = [f"-Wl,-u,{symbol}" for symbol in symbols]
    output_of(*link, *kept, f"-Wl,-Map={work}/map", "-o", work / "image")
    placed = (work / "map").read_text().split("Linker script and memory map")[1]
    entry = r"^ (\.s?(?:text|rodata|data)\S*)\s+0x\w+\s+(0x\w+) (\S+)$"
    return {
        f"{name} {file}": int(size, 16)
        for name, size, file in re.findall(entry, placed, re.MULTILINE)
    }


def weigh_code(build: Path, board: str, work: Path) -> dict[int, int]:
    """Bytes of code, by the set of ops that link them. Bit 0 stands for a graph with none."""
    folder = build / "firmware" / board
    options = json.loads((folder / "meson-info/intro-buildoptions.json").read_text())
    targets = json.loads((folder / "meson-info/intro-targets.json").read_text())
    link = next(t["target_sources"][0]["compiler"] for t in targets if t["name"] == "run_blob")
    link += next(option["value"] for option in options if option["name"] == "c_link_args")
    link += ["-nostartfiles", "-Wl,--gc-sections,-e,chimera_run", folder / "lib/libchimera.a"]
    calls = [f"chimera_{call}" for call in CALLS]
    ops = [line.split() for line in output_of(build / "bench/firmware/probe", "ops").splitlines()]
    sizes = linked_sections(link, work, calls)
    users = defaultdict(int, dict.fromkeys(sizes, 1))
    for number, name in ops:
        for section, size in linked_sections(link, work, [*calls, f"chimera_op_{name}"]).items():
            users[section] |= 0 if users[section] & 1 else 1 << int(number)
            sizes[section] = size
    parts: dict[int, int] = defaultdict(int)
    for section, size in sizes.items():
        parts[users[section]] += size
    return parts


def write_table(
    prices: list[dict[str, float]], code: list[dict[int, int]], stacks: list[int]
) -> None:
    lines = [
        f"/* Written by bench/firmware/fit.sh. The columns are {', '.join(BOARDS)}. */",
        '#include "lib/compiler/firmware/fitted.h"\n\n/* clang-format off */',
        "const chm_price chm_prices[] = {",
    ]
    for term in sorted(set().union(*prices)):
        row = ", ".join(f"{float(f'{column.get(term, 0):.3g}')}F" for column in prices)
        lines.append(f'    {{"{term}", {{{row}}}}},')
    lines.append("};\n\nconst chm_code_part chm_code_parts[] = {")
    for ops in sorted(set().union(*code)):
        row = ", ".join(str(column.get(ops, 0)) for column in code)
        lines.append(f"    {{0x{ops:016X}, {{{row}}}}},")
    lines += [
        "};\n/* clang-format on */\n",
        "const size_t chm_price_count = sizeof chm_prices / sizeof *chm_prices;",
        "const size_t chm_code_part_count = sizeof chm_code_parts / sizeof *chm_code_parts;",
        f"const uint32_t chm_stack_bytes[CHM_BOARDS] = {{{', '.join(map(str, stacks))}}};\n",
    ]
    TABLE.write_text("\n".join(lines))


def main(build: Path) -> None:
    prices, code, stacks = [], [], []
    with TemporaryDirectory() as work:
        for board in BOARDS:
            print(board, flush=True)
            nodes, stack = run_probes(build, board, Path(work))
            prices.append(fit(nodes))
            code.append(weigh_code(build, board, Path(work)))
            stacks.append(stack)
    write_table(prices, code, stacks)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
