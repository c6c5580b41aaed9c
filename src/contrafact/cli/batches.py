"""A command on a folder or a style, for `analyse`, `check` and `patterns`."""

from collections.abc import Sequence

from contrafact.cli.terminal import print_json, print_table, say
from contrafact.support.wording import counted
lazy from contrafact.api.batches import BatchResult


def print_batch(result: BatchResult, header: Sequence[str], *, as_json: bool) -> None:
    """Print the reports: as one document, or as the rows of a table."""
    paths, reports, unreadable, skipped = result
    if as_json:
        files = [{"file": str(path), "error": error} for path, error in unreadable.items()]
        scores = [{"score": name, "error": error} for name, error in skipped.items()]
        print_json({"pieces": reports, "unreadable": files, "skipped": scores})
    else:
        print_table(header, reports)
    if paths:
        say(f"Wrote {counted(len(paths), 'file')}, from {paths[0]} to {paths[-1]}.")
