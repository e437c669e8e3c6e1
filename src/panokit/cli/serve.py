"""panokit serve"""

import errno
import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from panokit.cli.console import needs_extra, say
from panokit.cli.options import Leveller, Quality
from panokit.errors import PanokitError

DEFAULT_PORT = 8360
SWITCH_INTERVAL = 0.0005  # seconds; at the usual 5 ms, a thread that decodes waits that long after each call


def serve(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The panoramas to review.")] = Path(),
    port: Annotated[
        int | None, Option(min=0, max=65535, help=f"[default: {DEFAULT_PORT}, or else a free one]")
    ] = None,
    host: Annotated[
        str, Option(help="Any address but loopback needs the key that is printed.")
    ] = "127.0.0.1",
    output: Annotated[
        Path | None, Option("--output", "-o", help="For exports.  [default: FOLDER/panokit-export]")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="For decisions.  [default: FOLDER/panokit-review.jsonl]")
    ] = None,
    start: Annotated[
        Path | None,
        Option("--from", metavar="REPORT", help="Take a report's angles and styles. It is only read."),
    ] = None,
    model: Leveller = "leveller",
    styles: Annotated[
        list[Path] | None, Option("--style", metavar="DIR", help="Offer this style too. May be repeated.")
    ] = None,
    quality: Quality = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let exports replace files from elsewhere.")
    ] = False,
    max_upload: Annotated[int, Option(min=0, metavar="MB", help="The largest file to take by drop.")] = 500,
    browser: Annotated[bool, Option(help="Open the page, if this is run from a terminal.")] = True,
) -> None:
    """Review, correct and export a folder of panoramas in the browser."""
    import secrets

    from panokit.batch.replay import located_lines
    from panokit.models.model import load_model
    from panokit.web.folder import Folder

    with needs_extra("web"):
        from panokit.web.previews import preparing
        from panokit.web.review import Review

    if model != "leveller":
        load_model(model, "leveller")
    files = Folder(folder, output, report)
    review = Review(files, located_lines(start) if start else ())
    sys.setswitchinterval(SWITCH_INTERVAL)
    with _listening(host, port) as listener, preparing(files, review.unsure_first()):
        with needs_extra("web"):  # slow to import, so only now that pictures are being decoded
            import uvicorn

            from panokit.web.app import create_app
            from panokit.web.guard import LOOPBACK

        key = None if host in LOOPBACK else secrets.token_urlsafe(16)
        app = create_app(
            review,
            model=model,
            styles=styles or (),
            quality=quality,
            overwrite=overwrite,
            max_upload=max_upload * 10**6,
            key=key,
        )
        try:
            review.save()
        except PanokitError as error:
            raise PanokitError(f"{error}; name other places with --report and -o") from None
        address = _address(host, listener.getsockname()[1], key)
        say(f"Reviewing {files.root}. Decisions are saved in {files.report.name}; Ctrl-C stops.")
        print(address, flush=True)
        if browser and sys.stdout.isatty() and _has_screen():
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _address(host: str, port: int, key: str | None) -> str:
    if host in ("0.0.0.0", "::", ""):
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/" + (f"?key={key}" if key else "")


def _listening(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listening(host, 0)
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise PanokitError(f"can't listen on {host}, port {port or DEFAULT_PORT}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each small answer waits 40 ms
    return listener


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform in ("darwin", "win32") or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
