"""The page that shows, recording by recording, where attention lapsed or tracking was poor."""

import os
from collections.abc import Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template
from typing import BinaryIO

from face_tracker_ros.fleet.rows import Row

_KINDS = {"closure": "Eyes closed", "away": "Looking away", "untracked": "Not tracked"}
_LANE_HEIGHT = 14
_LEAST_BAR = 3


def write_page(file: BinaryIO, rows: Sequence[Row]) -> None:
    """One file, with no script and nothing to fetch."""
    root = os.path.commonpath([Path(row.input).parent for row in rows])
    failed = [row for row in rows if row.status == "failed"]
    tracked = [row for row in rows if row.status != "failed"]
    tracked.sort(key=lambda row: (-(row.trouble_pct or 0), -(row.duration_s or 0)))
    failures = "".join(f"<li>{_name(row, root)}<p>{escape(row.reason)}</p></li>\n" for row in failed)
    page = Template(Path(__file__).with_name("page.html.in").read_text(encoding="utf-8")).substitute(
        root=escape(root),
        tracked=len(tracked),
        duration=_clock(sum(row.duration_s or 0 for row in tracked)),
        damaged=sum(row.status == "damaged" for row in rows),
        failed=len(failed),
        failures=f"<details open><summary>Failed</summary><ul>\n{failures}</ul></details>" if failed else "",
        legend="".join(f'<span class="key {kind}">{title}</span> ' for kind, title in _KINDS.items()),
        rows="\n".join(_table_row(row, root) for row in tracked),
    )
    file.write(page.encode(errors="backslashreplace"))


def _table_row(row: Row, root: str) -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in (row.reason, row.warnings) if note)
    worst = "".join(
        f'<div class="key {kind}">{_KINDS[kind]} at {_clock(start_s)} for {duration_s:.1f} s</div>'
        for kind, start_s, duration_s in row.worst
    )
    figures = f"{row.trouble_pct:.1f}%", f"{row.tracked_pct:.1f}%", row.closures, row.yawns, f"{row.away_s:.1f} s"
    return (
        f"<tr><td>{_name(row, root)}{notes}</td>{''.join(f'<td class=figure>{figure}</td>' for figure in figures)}"
        f'<td class="time">{_strip(row)}<div class="ends"><span>0:00</span>{_clock(row.duration_s or 0)}</div></td>'
        f"<td>{worst}</td></tr>"
    )


def _name(row: Row, root: str) -> str:
    name = escape(str(Path(row.input).relative_to(root)))
    return f'<bdi class="name">{name}</bdi> <bdi class="camera">{escape(row.camera)}</bdi>'


def _strip(row: Row) -> str:
    """A lane for each kind of trouble. A bar's height is the share of its slice of time."""
    shapes, width = [], len(row.lanes["away"])
    for index, kind in enumerate(_KINDS):
        bottom, left, bars = (index + 1) * _LANE_HEIGHT - 1, 0, []
        for digit, run in groupby(row.lanes[kind]):
            slices = len(list(run))
            if digit != "0":
                bars.append(f"M{left} {bottom}v-{_LEAST_BAR + int(digit)}h{slices}V{bottom}z")
            left += slices
        shapes.append(f'<path class="lane" d="M0 {bottom}v-{_LEAST_BAR + 9}h{width}V{bottom}z"/>')
        shapes.append(f'<path class="{kind}" d="{"".join(bars)}"/>')
    box = f"0 0 {width} {len(_KINDS) * _LANE_HEIGHT}"
    return f'<svg viewBox="{box}" preserveAspectRatio="none">{"".join(shapes)}</svg>'


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds + 1e-3), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
