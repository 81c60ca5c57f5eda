"""What commands print: text, tables and a progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console

from dftgraph.report.text import TextTable

# Without markup, so that names from a user's file are printed as they are.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_table(table: TextTable) -> None:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if table.title:
        out.print(f"\n{table.title}", style="bold")
    out.print(header, style="underline")
    if body:
        out.print("\n".join(body))


@contextmanager
def progress_bar(counted: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total). From its first call on, a bar shows the time left."""
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    bar = Progress(
        TextColumn(counted),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=err,
        speed_estimate_period=3600,  # since participants may be slow, and come in rounds
    )

    def show(done: int, total: int) -> None:
        if not bar.tasks:
            bar.start()
            bar.add_task(counted, total=total, completed=done)
        bar.update(bar.task_ids[0], completed=done, total=total)
        if done == total and bar.live.is_started:
            bar.stop()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def resumable() -> Iterator[None]:
    """Say after Ctrl-C that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        err.print("Stopped. The finished participants are saved, and the same command resumes.")
        raise typer.Exit(130) from None
