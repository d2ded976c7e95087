"""Results, and how they are shown: as Markdown tables, and as a chart."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple


class Race(NamedTuple):
    """The times of dimly and of a peer for the same work."""

    work: str
    peer: str
    dimly_seconds: float
    peer_seconds: float
    target: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.dimly_seconds


class Budget(NamedTuple):
    """Something that has no peer, and must stay within a bound."""

    work: str
    measured: str
    target: str
    met: bool


class Details(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


Result = Race | Budget | Details


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 99.5 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    units = (("ns", 1e9), ("µs", 1e6), ("ms", 1e3))
    unit, scale = next((unit for unit in units if seconds * unit[1] < 999.5), ("s", 1))
    return f"{figure(seconds * scale)} {unit}"


def megabytes(size: float) -> str:
    return f"{figure(size / 1e6)} MB"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines) if lines[2:] else ""


def _verdict(target: str, met: bool) -> str:
    return target if met else f"{target}: **missed**"


def _race_cells(race: Race) -> list[str]:
    times = map(duration, (race.dimly_seconds, race.peer_seconds))
    verdict = _verdict(f"{race.target:g}", race.ratio >= race.target)
    return [race.work, race.peer, *times, figure(race.ratio), verdict]


def markdown(results: Sequence[Result]) -> str:
    races = [_race_cells(race) for race in results if isinstance(race, Race)]
    budgets = [
        (budget.work, budget.measured, _verdict(budget.target, budget.met))
        for budget in results
        if isinstance(budget, Budget)
    ]
    tables = [
        _table(("Work", "Peer", "dimly", "Peer's time", "Times faster", "Target"), races),
        _table(("Work", "Measured", "Target"), budgets),
        *(_table(*details) for details in results if isinstance(details, Details)),
    ]
    return "\n".join(filter(None, tables))


WIDTH, LABEL_WIDTH, BARS_WIDTH, TOP, ROW_HEIGHT = 760, 330, 370, 44, 38


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(text)}</text>'


def _upright(x: float, top: float, length: float, style: str) -> str:
    return f'<path d="M{x:.0f} {top}v{length}" {style}/>'


def chart(races: Sequence[Race]) -> str:
    """Bars on a logarithmic scale, with a tick at each target."""
    values = [1.0, *(value for race in races for value in (race.ratio, race.target))]
    low, high = math.floor(math.log10(min(values))), math.log10(max(10, *values))
    bottom = TOP + ROW_HEIGHT * len(races)

    def x_of(ratio: float) -> float:
        return LABEL_WIDTH + BARS_WIDTH * (math.log10(ratio) - low) / (high - low)

    title = "How many times faster dimly is (log scale; a tick marks each target)"
    parts = [f'<rect width="{WIDTH}" height="{bottom + 28}" rx="6" fill="#fff"/>']
    parts.append(_text(16, 26, title, 'font-weight="bold"'))
    for ratio in (10.0**power for power in range(low, math.floor(high) + 1)):
        parts.append(_upright(x_of(ratio), TOP, bottom - TOP, 'stroke="#d0d7de"'))
        parts.append(_text(x_of(ratio), bottom + 16, f"{ratio:g}", 'text-anchor="middle"'))
    for y, race in zip(range(TOP, bottom, ROW_HEIGHT), races, strict=True):
        end, target = x_of(race.ratio), x_of(race.target)
        colour = "#2f6fb7" if race.ratio >= race.target else "#d9822b"
        parts += [
            _text(16, y + 16, race.work.replace("`", "")),
            _text(16, y + 30, f"against {race.peer}", 'font-size="11" fill="#59636e"'),
            f'<path d="M{x_of(1):.0f} {y + 19}H{end:.0f}" stroke="{colour}" stroke-width="18"/>',
            _upright(target, y + 6, 26, 'stroke="#1f2328" stroke-width="2"'),
            _text(max(end, target) + 8, y + 24, figure(race.ratio)),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )
