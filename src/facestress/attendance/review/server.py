"""The web application. It answers only its own page, opened by the link that holds its token."""

import secrets
from typing import Any

import flask
from pydantic import ValidationError

from facestress.attendance.review.corrections import Choice, Corrections
from facestress.errors import UserError, explained

HOST = "127.0.0.1"
STALE_LINK = "This link is not valid. Open the one that `facestress review` printed last."
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(corrections: Corrections, token: str) -> flask.Flask:
    app = flask.Flask(
        __package__ or "",
        template_folder="page",
        static_folder="page",
        static_url_path=f"/page/{token}",
    )
    # Another site's name that is made to point at this machine is refused by its Host header.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=10_000)

    @app.before_request
    def refuse_others() -> tuple[dict[str, str], int] | None:
        request = flask.request
        # A module's imports keep its path, but not its query.
        given = token if request.endpoint == "static" else request.args.get("token", "")
        origin = request.headers.get("Origin", request.host_url.rstrip("/"))
        is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        has_token = secrets.compare_digest(given.encode(), token.encode())
        if not (has_token and is_own and f"{origin}/" == request.host_url):
            return {"error": STALE_LINK}, 403
        return None

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(UserError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": explained(error) or str(error)}, 409

    @app.get("/")
    def page() -> str:
        return flask.render_template("review.html")

    @app.get("/lecture")
    def lecture() -> dict[str, Any]:
        return corrections.pictures() | {"rows": corrections.rows()}

    @app.get("/photo/<int:face>")
    def photo(face: int) -> flask.Response:
        faces = corrections.evidence.faces
        name = faces[face].annotated if face < len(faces) else ""
        return flask.send_from_directory(corrections.folder, name)

    @app.post("/choose")
    def choose() -> dict[str, Any]:
        try:
            choice = Choice.model_validate(flask.request.get_json())
        except ValidationError:
            flask.abort(400)
        corrections.choose(choice)
        return {"rows": corrections.rows()}

    return app
