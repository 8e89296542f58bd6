"""Computes the axes and points of the page's charts.

Positions are percentages, so that a chart fits any screen without scaling its text.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from math import ceil, floor, log10
from string import ascii_uppercase
from typing import NamedTuple

from askfirst.reports.naming import names_of
from askfirst.reports.records import ArmResult, Estimate
from askfirst.reports.render.tables.table import Section, percent, score_in_full

COLOURS = 8
MARKER = 22
"""The pixels that a marker needs, across and down."""
STEP = 11
"""The pixels by which a marker is moved up or down at a time."""
PLOT_WIDTHS, PLOT_HEIGHTS = (220, 1050), (224, 420)
"""The least and the most pixels that overview.css gives a plot."""


class ChartArm(NamedTuple):
    """An arm with its letter and colour. Arms that differ only in turns share a line."""

    arm: ArmResult
    letter: str
    line: str
    colour: int
    score: Estimate | None


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    label: Callable[[float], str] = "{:g}".format

    def x_position(self, value: float) -> str:
        return f"{self.share(value):.2%}"

    def y_position(self, value: float) -> str:
        return f"{1 - self.share(value):.2%}"

    def share(self, value: float) -> float:
        return min(1, max(0, (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])))


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None
    owner: ChartArm | None = None
    """The arm whose letter is drawn on the point."""
    tooltip: str = ""


class Line(NamedTuple):
    name: str
    colour: int
    points: Sequence[Point]


class Marker(NamedTuple):
    """An arm's letter, and how many pixels from its point it is drawn."""

    point: Point
    line: int
    right: float
    down: float
    moved: bool = False


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    note: str = ""
    spread: float = 0
    """Pixels between lines that share their x values, so that intervals do not hide each other."""

    def offset(self, line: int) -> float:
        return self.spread * (line - (len(self.lines) - 1) / 2)

    @property
    def markers(self) -> list[Marker]:
        """Each is as near to its point as it can be while hiding no other, on any screen."""
        placed: list[Marker] = []
        for index, line in enumerate(self.lines):
            for point in (point for point in line.points if point.owner):
                places = self._places(point, index)
                free = (new for new in places if not any(self._touch(new, old) for old in placed))
                placed.append(next(free, Marker(point, index, self.offset(index), 0)))
        return placed

    def _places(self, point: Point, line: int) -> Iterator[Marker]:
        """The point itself, then places above and below it, and only then places to its side."""
        right = MARKER if self.x.share(point.x) < 0.5 else -MARKER
        down = -STEP if self.y.share(point.y) < 0.5 else STEP
        height = PLOT_HEIGHTS[0]
        top, most = (1 - self.y.share(point.y)) * height, height // STEP
        # A marker that is moved by one step would cover its own point.
        for across, rows in product(range(6), sorted(range(most, -most - 1, -1), key=abs)):
            if abs(rows) != 1 and 0 <= top + rows * down <= height:
                aside = self.offset(line) + across * right
                yield Marker(point, line, aside, rows * down, bool(across or rows))

    def _touch(self, a: Marker, b: Marker) -> bool:
        def near(share: float, pixels: float, sizes: tuple[int, int]) -> bool:
            low, high = sorted(share * size + pixels for size in sizes)
            return low < MARKER - 1 and high > 1 - MARKER

        across = self.x.share(a.point.x) - self.x.share(b.point.x)
        down = self.y.share(b.point.y) - self.y.share(a.point.y)
        return near(across, a.right - b.right, PLOT_WIDTHS) and near(
            down, a.down - b.down, PLOT_HEIGHTS
        )


def chart_arms(section: Section) -> list[ChartArm]:
    lines = names_of(section.arms, without=["turns"])
    colours = {line: index % COLOURS for index, line in enumerate(dict.fromkeys(lines))}
    return [
        ChartArm(arm, letter, line, colours[line], arm.metrics.get(section.metric))
        for arm, line, letter in zip(section.arms, lines, _letters(), strict=False)
    ]


def _letters() -> Iterator[str]:
    """A to Z, then AA and so on. A number on a chart would read as a figure."""
    return ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))


def score_axis(section: Section) -> Axis:
    """The axis includes 0 or the metric's lower bound, so that no lead looks exaggerated."""
    scale = section.scale(section.metric)
    scores = [arm.metrics[section.metric] for arm in section.arms if section.metric in arm.metrics]
    ends = [end for each in scores for end in (each.mean, *each.shown_bounds) if end is not None]
    floored = [
        min(max(scale.low, 0), scale.high),
        *(min(max(end, scale.low), scale.high) for end in ends),
    ]
    return Axis(section.metric, _ticks(floored))


def by_turns(section: Section, arms: Sequence[ChartArm]) -> Chart | None:
    groups: dict[str, list[ChartArm]] = {}
    for each in sorted(arms, key=lambda each: each.arm.turns):
        if each.score:
            groups.setdefault(each.line, []).append(each)
    if all(len({each.arm.turns for each in group}) == 1 for group in groups.values()):
        return None
    lines = [
        Line(
            section.short(name),
            group[0].colour,
            [_point(section, each, each.arm.turns) for each in group],
        )
        for name, group in groups.items()
    ]
    x = Axis("questions allowed", _ticks([0, *(each.arm.turns for each in arms)], least=1))
    return Chart(
        "Score by turns (questions allowed)",
        x,
        score_axis(section),
        lines,
        spread=min(8, 24 / len(lines)),
    )


def by_cost(section: Section, arms: Sequence[ChartArm]) -> Chart | None:
    costs = [(each, _agent_cost(each.arm)) for each in arms if each.score]
    priced = [(each, cost) for each, cost in costs if cost is not None]
    if not any(cost for _, cost in priced):
        return None
    lines = [
        Line(section.short(each.arm.name), each.colour, [_point(section, each, x)])
        for each, x in priced
    ]
    ticks = _ticks([0, *(cost for _, cost in priced)])
    x = Axis("the agent's cost per episode", ticks, lambda x: f"${x:f}".rstrip("0").rstrip("."))
    unknown = ", ".join(each.arm.name for each, cost in costs if cost is None)
    note = (
        "This is the agent's cost alone, per episode. The leaderboard has the total, with the "
        "simulated user and the judge."
    )
    if unknown:
        note += f" Left out, since the cost is unknown: {unknown}."
    return Chart("Score against cost", x, score_axis(section), lines, note)


def known(section: Section, arms: Sequence[ChartArm]) -> Chart | None:
    lines = []
    for each in (each for each in arms if len(each.arm.known) > 1):
        *earlier, last = (Point(turn, share) for turn, share in enumerate(each.arm.known))
        last = last._replace(owner=each, tooltip=f"{each.arm.name}: {percent(last.y)}")
        lines.append(Line(section.short(each.arm.name), each.colour, [*earlier, last]))
    if not lines:
        return None
    x = Axis("questions asked", _ticks([0, *(line.points[-1].x for line in lines)], least=1))
    verb = "told" if section.kind.builds else "shown"
    y = Axis(f"facts {verb}", _ticks([0, *(line.points[-1].y for line in lines)]), percent)
    note = f"The share of the facts that the agent had been {verb}, whether or not it used them."
    return Chart(f"Facts {verb} by questions asked", x, y, lines, note)


def _point(section: Section, each: ChartArm, x: float) -> Point:
    assert each.score
    score = score_in_full(each.score, section.decimals(section.metric))
    tooltip = f"{each.arm.name}: {section.metric} {score}"
    low, high = each.score.shown_bounds
    return Point(x, each.score.mean, low, high, each, tooltip)


def _agent_cost(arm: ArmResult) -> float | None:
    counts = arm.episodes
    cost = arm.spend["agent"].cost_usd if "agent" in arm.spend else 0
    return cost and cost / (counts.scored + counts.failed + counts.unscored + counts.void)


def _ticks(values: Iterable[float], least: float = 0) -> list[float]:
    """About five round numbers that span the values."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    if high == low:
        high += max(1, abs(low))
    rough = max((high - low) / 5, least)
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10.0 ** floor(log10(rough))) >= rough)
    return [n * step for n in range(floor(low / step), ceil(round(high / step, 9)) + 1)]
