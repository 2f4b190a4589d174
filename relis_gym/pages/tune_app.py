"""The routes of `relis tune --web`: the page's comparison alone, at an address without a secret."""

from threading import Event, Lock

from flask import Flask, Response, abort, g, make_response, redirect, request
from flask.typing import ResponseReturnValue

from relis_gym.output.sharing import Sharing
from relis_gym.pages.comparison import Comparison, checked_choice
from relis_gym.pages.rendering import render, sources_context
from relis_gym.pages.server import local_app
from relis_gym.support.errors import RelisError
from relis_gym.tuning import Tuner


def create_app(tuner: Tuner, rounds: int, finished: Event, sharing: Sharing) -> Flask:
    app, lock, comparison = local_app(), Lock(), Comparison(tuner, rounds)
    notices: list[str] = []  # for the page that follows a redirect

    def page(*, done: bool) -> str:
        best = tuner.summary()
        context, shown = ({"best": best}, list(best.indices)) if done else comparison.context()
        context |= sources_context(tuner.task.cluster, sharing, shown)
        notice = notices.pop() if notices else None
        return render("tune.html", done=done, notice=notice, root="/", nonce=g.nonce, **context)

    @app.get("/")
    def show() -> str:
        with lock:
            return page(done=finished.is_set())

    @app.post("/answer")
    def answer() -> ResponseReturnValue:
        g.root = "/"
        choice = checked_choice(request.form.get("choice"), "finish")
        with lock:
            notices.clear()
            try:
                comparison.check(choice, request.form.get("token", ""))
            except RelisError as error:
                notices.append(f"That was not recorded: {error}.")
                return redirect("/", 303)
            if choice == "finish":
                response = make_response(page(done=True))
                response.call_on_close(finished.set)
                return response
            try:
                comparison.apply(choice)
            except (RelisError, OSError) as error:
                abort(409, f"The answer was not recorded: {error}")
        return redirect("/", 303)

    @app.get("/finished.js")
    def worker() -> Response:
        return Response(render("finished.js"), mimetype="text/javascript")

    return app
