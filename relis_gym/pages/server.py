"""The tuning page: a Flask app that answers only to this machine's own browser tab."""

import logging
import secrets
import socket
import sys
import webbrowser
from collections.abc import Callable
from threading import Event, Lock, Thread
from urllib.parse import urlsplit

from flask import Flask, Response, abort, make_response, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.serving import make_server

from relis_gym.pages.rendering import render, shown_documents
from relis_gym.reward_models.preferences.answers import CHOICES
from relis_gym.support.errors import RelisError
from relis_gym.tuning import Tuner

_LOOPBACK = "127.0.0.1"


def create_app(tuner: Tuner, rounds: int, finished: Event) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1024
    nonce, lock = secrets.token_urlsafe(), Lock()
    token = secrets.token_urlsafe()  # names the question on display, so a stale page does nothing

    @app.before_request
    def refuse_strangers() -> None:
        # Checking the host defeats DNS rebinding; checking the origin, other sites' forms.
        own_host = urlsplit(request.host_url).hostname in {_LOOPBACK, "localhost"}
        own_origin = request.origin in {None, request.host_url.rstrip("/")}
        own_site = request.headers.get("Sec-Fetch-Site", "none") in {"none", "same-origin"}
        if not (own_host and own_origin and own_site):
            abort(403)

    @app.after_request
    def forbid_outside_content(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; "
            "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
        )
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    def page(*, done: bool) -> str:
        pair = tuner.question() if not done and len(tuner.answers) < rounds else None
        best, cluster = tuner.summary(), tuner.task.cluster
        shown = [index for summary in (best, *(pair or ())) for index in summary.indices]
        return render(
            "tune.html",
            pair=pair,
            best=best,
            done=done,
            answered=len(tuner.answers),
            rounds=rounds,
            documents=shown_documents(cluster, shown),
            language=cluster.language,
            nonce=nonce,
            token=token,
        )

    @app.get("/")
    def show() -> str:
        with lock:
            return page(done=finished.is_set())

    @app.post("/answer")
    def answer() -> ResponseReturnValue:
        nonlocal token
        choice = request.form.get("choice")
        if choice not in {*CHOICES, "undo", "finish"}:
            abort(400, "choice must be a, b, skip, undo or finish")
        with lock:
            if request.form.get("token") != token:
                return redirect("/", 303)
            if choice == "finish":
                response = make_response(page(done=True))
                response.call_on_close(finished.set)
                return response
            try:
                if choice == "undo":
                    tuner.undo()
                elif len(tuner.answers) < rounds:
                    tuner.answer(str(choice))
            except (RelisError, OSError) as error:
                abort(409, f"The answer was not recorded: {error}")
            token = secrets.token_urlsafe()
        return redirect("/", 303)

    return app


def serve(tuner: Tuner, rounds: int, port: int, say: Callable[[str], None]) -> None:
    """Return when the reader has finished."""
    finished = Event()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    tuner.question()  # any compiling happens now, and not behind a blank page
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise RelisError(f"cannot listen on port {port}: {error}") from error
    with listener:
        app = create_app(tuner, rounds, finished)
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        say(f"open {address} and press Finish there when you are done")
        if sys.stderr.isatty():
            webbrowser.open(address)
        try:
            finished.wait()
        finally:
            server.shutdown()
