"""What the terminal shows: progress on standard error, results on standard output."""

import json
import sys
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

import ag_comm
from ag_comm.progress import Show
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.summary import all_columns, columns_of, remarks
from ag_comm_sim.scenario import Scenario

_PLAIN_EVERY_S = 10.0
_COLUMN_GAP = 3


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Terminal(ag_comm.Progress):
    def say(self, message: str) -> None:
        say(message)

    def task(self, title: str) -> AbstractContextManager[Show]:
        return _progress_bar(title)


TERMINAL = Terminal()


@contextmanager
def _progress_bar(title: str) -> Iterator[Show]:
    """Off a terminal it prints a line now and then."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    live = sys.stderr.isatty()
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        disable=not live,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, pause = bar.add_task(title, total=1, detail=""), 0.1 if live else _PLAIN_EVERY_S
    due = time.monotonic() + pause

    def show(fraction: float, detail: str = "") -> None:
        nonlocal due
        if (now := time.monotonic()) > due:
            due = now + pause
            bar.update(task, completed=fraction, detail=detail)
            if not live:
                say(f"{title}: {fraction:.0%} {detail}")

    with bar:
        yield show


def print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """What is too wide for the terminal goes on beneath, with the first column again."""
    console = Console(width=None if sys.stdout.isatty() else 200)
    headings = [
        textwrap.fill(title, 9, break_long_words=False, break_on_hyphens=False) for title in titles
    ]
    widths = [
        max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(headings, *rows, strict=True)
    ]
    for number, part in enumerate(_parts_that_fit(widths, console.width)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column(headings[0], overflow="fold")
        for index in part:
            table.add_column(headings[index], justify="right", no_wrap=True)
        for row in rows:
            table.add_row(*(Text(row[index]) for index in (0, *part)))
        if number:
            console.print()
        console.print(table)


def _parts_that_fit(widths: Sequence[int], most: int) -> Iterator[list[int]]:
    """The numbers of the columns after the first, in groups. A long first column is folded."""
    room = most - min(widths[0], most // 2)
    part: list[int] = []
    for index in range(1, len(widths)):
        if part and sum(widths[each] + _COLUMN_GAP for each in (*part, index)) > room:
            yield part
            part = []
        part.append(index)
    yield part


def print_results(scenario: Scenario, results: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(results[0] if len(results) == 1 else results, indent=2))
        return
    shown = {column for result in results for column in columns_of(scenario, result)}
    columns = [column for column in all_columns(scenario) if column in shown]
    rows = []
    for result in results:
        cells = [result["policy"]]
        for column in columns:
            interval = result.get(f"{column.key}_ci95")
            cells.append(
                column.text(result[column.key]) + (f" ±{column.text(interval)}" if interval else "")
            )
        rows.append(cells)
    print_table(["Policy", *(column.title for column in columns)], rows)


def print_flights(flights: Sequence[Flight], as_json: bool, **extra: str) -> None:
    print_results(flights[0].scenario, [flight.result | extra for flight in flights], as_json)
    for remark in dict.fromkeys(each for flight in flights for each in remarks(flight)):
        say(remark)
