"""The routes of `relis serve`, all of them under a secret."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

from flask import Blueprint, Flask, Response, abort, g, redirect, request
from flask.typing import ResponseReturnValue

from relis_gym.grouping.columns import column_names
from relis_gym.output.markdown import as_markdown
from relis_gym.output.sharing import Sharing
from relis_gym.pages.actions import ACTIONS
from relis_gym.pages.comparison import Comparison
from relis_gym.pages.rendering import render, result_context, sentence, sources_context
from relis_gym.pages.report import render_report
from relis_gym.pages.server import local_app
from relis_gym.pages.workspace import Workspace
from relis_gym.support.errors import RelisError

_PRIVATE = (
    "Its address ends in a secret, which is missing here or out of date. "
    "Open the whole address that the terminal shows."
)


class _Download(NamedTuple):
    label: str
    media_type: str
    write: Callable[..., str]


_DOWNLOADS = {
    "md": _Download("Markdown", "text/markdown", as_markdown),
    "html": _Download("Web page with sources", "text/html", render_report),
}


def secret_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def create_app(workspace: Workspace, sharing: Sharing, name: str) -> Flask:
    """The page opens to any secret whose digest the workspace remembers."""
    app, lock = local_app(follows_links=True), Lock()
    routes = Blueprint("page", __name__, url_prefix="/<secret>")
    notices: list[str] = []  # for the page that follows a redirect

    @app.get("/")
    def without_secret() -> ResponseReturnValue:
        abort(403, _PRIVATE)

    @routes.url_value_preprocessor
    def take_secret(_endpoint: str | None, values: Any) -> None:
        g.secret = values.pop("secret")

    @routes.before_request
    def check_secret() -> None:
        if secret_digest(g.secret) not in workspace.stored.secret_digests:
            abort(403, _PRIVATE)
        g.root = f"/{g.secret}/"

    @routes.get("/")
    def show() -> str:
        with lock:
            notice = notices.pop() if notices else None
            context = _context(workspace, sharing)
        return render("serve.html", name=name, notice=notice, root=g.root, nonce=g.nonce, **context)

    @routes.post(f"/<any({','.join(ACTIONS)}):action>")
    def act(action: str) -> ResponseReturnValue:
        with lock:
            notices.clear()
            try:
                ACTIONS[action](workspace, request.form)
            except (RelisError, OSError) as error:
                outcome = "That was not recorded" if action == "answer" else "Nothing was changed"
                notices.append(f"{outcome}. {sentence(str(error))}")
        return redirect(g.root, 303)

    @routes.get(f"/<any(summary,briefing):view>.<any({','.join(_DOWNLOADS)}):suffix>")
    def download(view: str, suffix: str) -> Response:
        with lock:
            try:
                result = workspace.result(replace(workspace.choices, view=view))
            except RelisError as error:
                abort(409, f"There is nothing to download: {error}.")
        text = _DOWNLOADS[suffix].write(result, sharing=sharing).rstrip() + "\n"
        headers = {"Content-Disposition": f'attachment; filename="{view}.{suffix}"'}
        return Response(text, mimetype=_DOWNLOADS[suffix].media_type, headers=headers)

    app.register_blueprint(routes)
    return app


def _context(workspace: Workspace, sharing: Sharing) -> dict[str, Any]:
    choices = workspace.choices
    controls = {
        "choices": choices,
        "kept": set(choices.kept),
        "files": workspace.files,
        "read": workspace.read_sources(choices),
        "groupings": ["topic", "document", *column_names(workspace.cluster)],
        "downloads": _DOWNLOADS,
        "is_saved": workspace.save is not None,
        "problem": None,
    }
    try:
        result = workspace.result(choices)
    except RelisError as error:
        return controls | sources_context(workspace.cluster, sharing, ()) | {"problem": str(error)}
    if choices.view != "compare":
        return controls | result_context(result, sharing) | {"warnings": workspace.warnings()}
    tuner = workspace.tuner(choices)
    comparison, shown = Comparison(tuner).context()
    return controls | comparison | sources_context(tuner.task.cluster, sharing, shown)
