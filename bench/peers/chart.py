"""The results as an SVG bar chart, on its own background so that it suits any theme."""

from html import escape

from compare import Comparison
from report import figure

WIDTH, MARGIN, ROW = 780, 16, 22
LABELS_END, BARS_START, LONGEST_BAR = 124, 132, 360
OURS, THEIRS, INK = "#1f6feb", "#afb8c1", "#1f2328"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 15:.0f}" {style}>{escape(words)}</text>'


def group(result: Comparison, top: int) -> list[str]:
    entries = [result.ours[0], *result.leaders]
    slowest = max(entry.median for entry in entries)
    shapes = [text(MARGIN, top, result.name, 'font-weight="bold"')]
    for row, entry in enumerate(entries, 1):
        y, length = top + row * ROW, LONGEST_BAR * entry.median / slowest
        fill, note = THEIRS, ""
        if entry is result.ours[0]:
            fill = OURS
            note = f", {result.speed_up(entry):.1f}\N{MULTIPLICATION SIGN} the best peer's speed"
        accuracy = f"{entry.db:.0f} dB" if entry.error else "exact"
        shapes += [
            text(LABELS_END, y, entry.maker, 'text-anchor="end"'),
            f'<rect x="{BARS_START}" y="{y + 2}" width="{length:.1f}" height="17" fill="{fill}"/>',
            text(BARS_START + length + 6, y, f"{figure(entry.median)} ms, {accuracy}{note}"),
        ]
    return shapes


def chart(results: list[Comparison], conditions: str) -> str:
    title = f"Time for one inference. {conditions}"
    shapes = [text(MARGIN, MARGIN, title)]
    top = MARGIN + 3 * ROW // 2
    for result in results:
        shapes += group(result, top)
        top += ROW * (len(result.leaders) + 2) + ROW // 2
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}"'
        f' viewBox="0 0 {WIDTH} {top}" font-family="sans-serif" font-size="13" fill="{INK}">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{top}" rx="6" fill="white"/>',
        *shapes,
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
