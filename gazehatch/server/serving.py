"""`gazehatch serve`: the app, the processing behind it, and the links to both."""

import logging
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import segno
from flask import Flask, Response, request

from gazehatch.app import create_app
from gazehatch.curator import services
from gazehatch.curator.services.workspaces import Workspace
from gazehatch.server.certificates import lan_addresses, own_certificate
from gazehatch.server.running import LOOPBACK, running

WARNING_AHEAD = """This server made its own certificate, so each browser warns once that the connection is not private.
  iPhone:  press "Show Details", then "visit this website".
  Android and computers:  press "Advanced", then "Proceed" or "Accept the Risk".
The phone must be on the same network as this machine."""

log = logging.getLogger(__name__)


def serve(
    workspace: Workspace,
    port: int,
    lan: bool = False,
    *,
    host: str | None = None,
    tls: tuple[Path, Path] | None = None,
    url: str | None = None,
) -> None:
    """Print the links, and serve until interrupted."""
    url = url and services.serving.checked_url(url)
    services.serving.require_storage(workspace)
    addresses = lan_addresses() if lan else []
    self_signed = lan and not tls
    if self_signed:
        certificate = own_certificate(workspace.root, addresses)
        tls = certificate, certificate
    host = host or ("0.0.0.0" if lan else LOOPBACK)
    app = create_app(workspace)
    _log_requests(app)
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    processing = services.processing.keep_processing(workspace)
    with suppress(KeyboardInterrupt), running(app, port, host, tls, url) as local_url, processing:
        reachable = host if host != "0.0.0.0" else next(iter(addresses), LOOPBACK)
        base = url or local_url.replace(LOOPBACK, reachable)
        with services.serving.announced(workspace, base):
            _print_links(workspace, base, with_qr_code=lan or bool(url))
            if lan and len(addresses) != 1:
                print(f"This machine's addresses on its networks: {', '.join(addresses) or 'none'}.")
            print(f"{WARNING_AHEAD}\n" * self_signed + "Press Ctrl-C to stop.", flush=True)
            while True:
                time.sleep(1)


def _print_links(workspace: Workspace, base: str, with_qr_code: bool) -> None:
    studies = [study for study in services.studies.every(workspace) if not (study.closed or study.synthetic)]
    notices = [*services.withdrawal.reminders(workspace), studies and services.screens.starter_notice(workspace)]
    notices += services.obstacles.warnings(workspace)
    if primary := workspace.placement.primary:
        notices.append(f"This workspace is a copy of {primary}. If it replaces that, run `gazehatch take-over`.")
    print(f"Curator: {base}{services.accounts.login_path(workspace)}")
    for study in studies:
        print(f"Study {study.name}: {base}{study.path}")
    if not studies:
        print("No study is open. Create one in the curator's app, or with `gazehatch study create NAME`.")
    if with_qr_code:
        print(f"This code opens {f'study {studies[-1].name}' if studies else 'the start page'}:")
        # Block characters are lost where the output is not Unicode, as in a file on Windows.
        code = segno.make(base + (studies[-1].path if studies else "/"), micro=False)
        code.terminal(compact=sys.stdout.encoding.lower().startswith("utf"))
    for notice in filter(None, notices):
        print(notice)


def _log_requests(app: Flask) -> None:
    """One line for each upload and each failure, by the route's name, since a path may hold a token."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("gazehatch").setLevel(logging.INFO)

    @app.after_request
    def log_request(response: Response) -> Response:
        if request.endpoint and (response.status_code >= 400 or request.endpoint == "collector.api.clip"):
            log.info("%s %s %d", request.method, request.endpoint, response.status_code)
        return response
