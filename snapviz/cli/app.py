"""Open the app."""

import gc
import socket
import time
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from threading import Thread

from snapviz.cli.privacy import allow_own_origin_only, app_folder, use_own_settings_only
from snapviz.errors import SnapvizError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="only print the app's address")


def execute(arguments: Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    import snapviz.api.run  # noqa: F401 (now, so that the first page does not wait for it)

    port = _free_port(arguments.port)
    use_own_settings_only()
    allow_own_origin_only()
    Thread(target=_announce, args=(port, not arguments.no_browser), daemon=True).start()
    flags = [f"--server.port={port}", "--server.headless=true", "--logger.hideWelcomeMessage=true"]
    leave_a_core_free()
    gc.freeze()  # or searching the libraries for cycles would hold up every third answer
    streamlit(["run", str(app_folder() / "app.py"), *flags], standalone_mode=False)


def leave_a_core_free() -> None:
    """The browser draws on the same computer, and a matrix product waits for its slowest thread."""
    from joblib import cpu_count
    from threadpoolctl import ThreadpoolController

    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        library.set_num_threads(min(library.num_threads, max(cpu_count() - 1, 1)))


def _free_port(wanted: int | None) -> int:
    if wanted is not None and not 0 < wanted < 65536:
        raise SnapvizError(f"There is no port {wanted}. Choose one from 1 to 65535.")
    for port in [wanted] if wanted else USUAL_PORTS:
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise SnapvizError(f"Port {port} is in use or not allowed. Choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    while True:
        with suppress(OSError), socket.create_connection((LOOPBACK, port)):
            break
        time.sleep(0.05)
    url = f"http://{LOOPBACK}:{port}"
    print(f"snapviz is running at {url}\nPress Ctrl-C to stop it.", flush=True)
    if open_browser:
        webbrowser.open(url)
