"""`facestress review`."""

import logging
import secrets
from pathlib import Path

from werkzeug.serving import make_server

from facestress.attendance.review.corrections import Corrections
from facestress.attendance.review.server import HOST, create_app
from facestress.attendance.table import WORKBOOK, find_file
from facestress.errors import UserError
from facestress.parallel import confine_libraries


def review(folder: Path, gallery: Path, port: int) -> None:
    if not 0 <= port < 2**16:
        raise UserError("--port is a number up to 65535.")
    confine_libraries()
    token = secrets.token_urlsafe(24)
    app = create_app(Corrections(folder, gallery), token)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its lines would repeat the token
    server = make_server(HOST, port, app, threaded=True)
    if workbook := find_file(folder, WORKBOOK):
        print(f"Note: the page does not show {workbook.name}. `facestress register` joins the two.")
    print(f"Open http://{HOST}:{server.port}/?token={token}")
    print("Each choice is saved at once. Stop with Ctrl-C.", flush=True)
    server.serve_forever()
