"""`contrafact studio`."""

from pathlib import Path
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.terminal import say
from contrafact.support.errors import RequestError

_USUAL_PORT = 8740


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(studio)


def studio(
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", help=f"0 takes any free port. [default: {_USUAL_PORT}, if it is free]"
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Where work is kept. [default: in your data folder]"),
    ] = None,
    opens: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page in your browser.")
    ] = True,
    jobs: options.Jobs = None,
) -> None:
    """Compose, see, hear and rework in the browser, until Ctrl+C."""
    import platformdirs

    from contrafact.support.parallel import workers
    from contrafact.web import server
    from contrafact.web.studio.app import studio_app

    folder = folder or platformdirs.user_data_path("contrafact") / "studio"
    try:
        listener = server.listen(_USUAL_PORT if port is None else port)
    except RequestError:
        if port is not None:
            raise
        listener = server.listen(0)
    with listener, workers(jobs):  # A wrong number is refused now, not at the first click.
        app = studio_app(folder, jobs, warm=opens)
        _announce(server.url_of(listener), folder, opens=opens)
        server.serve(app, listener)


def _announce(url: str, folder: Path, *, opens: bool) -> None:
    import threading
    import webbrowser

    print(url, flush=True)
    say(
        f"The studio is open at that address, to this machine only. Your work is kept in {folder}. "
        "Stop it with Ctrl+C."
    )
    if opens:  # A browser that runs in the terminal would otherwise hold up the server.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
