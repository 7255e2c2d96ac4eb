"""Collects the figures, and lays them out as Markdown tables."""

import sys
from collections import defaultdict

_TARGETS = "Targets"


class Report:
    def __init__(self) -> None:
        self._tables: dict[str, dict[str, dict[str, str]]] = defaultdict(dict, {_TARGETS: {}})

    def row(self, table: str, label: str, cells: dict[str, str]) -> None:
        self._tables[table][label] = cells
        print(f"{label}: {', '.join(f'{name} {cell}' for name, cell in cells.items())}", file=sys.stderr, flush=True)

    def target(self, label: str, measured: float, at_most: float) -> None:
        met = "yes" if measured <= at_most else "NO"
        self.row(_TARGETS, label, {"Measured": f"{measured:.3g}", "At most": f"{at_most:g}", "Met": met})

    def markdown(self) -> str:
        lines = []
        for title, rows in self._tables.items():
            columns = list(dict.fromkeys(name for cells in rows.values() for name in cells))
            table = [["", *columns], ["---"] * (1 + len(columns))]
            table += [[label, *(cells.get(name, "") for name in columns)] for label, cells in rows.items()]
            lines += ["", f"### {title}", "", *(f"| {' | '.join(cells)} |" for cells in table)]
        return "\n".join(lines)
