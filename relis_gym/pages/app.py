"""The routes of the page, all of them under a secret."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import RLock, Thread
from typing import Any

from flask import Blueprint, Flask, Response, abort, g, redirect, request
from flask.typing import ResponseReturnValue

from relis_gym.output.wording import Result, Sharing, title_of
from relis_gym.pages.actions import ACTIONS, act, tab_changes
from relis_gym.pages.context import DOWNLOADS, Shown, controls_context, page_context
from relis_gym.pages.folder import Folder
from relis_gym.pages.rendering import render, result_context, sentence
from relis_gym.pages.server import local_app
from relis_gym.pages.workspace import Workspace
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import Progress, watching

_PATIENCE = 2  # seconds for which a tab may stay blank, before it is shown the progress instead
_RESULTS = "<any(summary,briefing,minutes):view>"
_PRIVATE = (
    "Its address ends in a secret, which is missing here or out of date. "
    "Open the whole address that the terminal shows."
)
_GONE = "The summary has changed since this tab showed it. Reload the page, and try again."


def secret_digest(secret: str) -> str:
    """What is kept of the secret in the page's address."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def create_app(workspace: Workspace, folder: Folder, flags: Sequence[str] = ()) -> Flask:
    """The page opens to any secret whose digest the workspace remembers.

    `flags` are those of the command line that `summarize` would need for the same result.
    """
    app = local_app()
    page = _Page(workspace, folder, flags)
    routes = Blueprint("page", __name__, url_prefix="/<secret>")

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

    routes.get("/")(page.show)
    routes.post(f"/<any({','.join(ACTIONS)}):action>")(page.act)
    routes.get("/progress")(page.progress)
    routes.post("/stop")(page.stop)
    routes.get("/changed")(page.changed)
    routes.get(f"/{_RESULTS}.<any({','.join(DOWNLOADS)}):suffix>")(page.download)
    routes.get(f"/rows/{_RESULTS}/<int:number>")(page.rows)
    routes.get("/answers.json")(page.answers)
    routes.get("/workspace.json")(page.workspace)
    app.register_blueprint(routes)
    return app


class _Page:
    def __init__(self, workspace: Workspace, folder: Folder, flags: Sequence[str]) -> None:
        self._workspace = workspace
        self._folder = folder
        self._flags = flags
        self._work = Work()
        self._shown = Shown()
        self._notice: str | None = None  # for the page that follows a redirect

    def show(self) -> str:
        """A tab that is being opened is not kept waiting. Its script then fetches the rest."""
        context: dict[str, Any] = {}
        worker = Thread(target=lambda: context.update(self._context()), daemon=True)
        worker.start()
        worker.join(_PATIENCE if _is_navigation() else None)
        if worker.is_alive():
            return _page(controls_context(self._workspace, self._folder) | {"state": "waiting"})
        if not context:
            abort(500, "Something went wrong. The terminal has the details.")
        notice = self._notice
        self._notice = None
        return _page(context, notice)

    def act(self, action: str) -> ResponseReturnValue:
        with self._work.turn():
            notice = None
            try:
                self._take_in_files()
                act(action, self._workspace, request.args, request.form)
            except (RelisError, OSError, Stopped) as error:
                outcome = "That was not recorded" if action == "answer" else "Nothing was changed"
                notice = f"{outcome}. {sentence(str(error))}"
            if not _is_navigation():  # in the same turn, or it might get another tab's question
                return _page(self._context(), notice)
        self._notice = notice
        return redirect(g.root, 303)

    def progress(self) -> ResponseReturnValue:
        progress = self._work.progress
        return progress._asdict() if progress else {}

    def stop(self) -> ResponseReturnValue:
        self._work.stop()
        return {}

    def changed(self) -> ResponseReturnValue:
        return {"changed": request.args.get("version") != self._folder.version_on_disk()}

    def download(self, view: str, suffix: str) -> Response:
        result, sharing = self._as_shown(view)
        _, media_type, write = DOWNLOADS[suffix]
        data = write(result, sharing=sharing).encode(errors="replace")
        name = title_of(result).lower().replace(" ", "-")
        return _attachment(f"{name}.{suffix}", data, media_type)

    def rows(self, view: str, number: int) -> str:
        context = result_context(*self._as_shown(view))
        bars = context["chart"].bars + context["chart"].rest if context["chart"] else []
        if number >= len(bars):
            abort(404)
        return render("rows.html", bar=bars[number], number=number, root=g.root, **context)

    def answers(self) -> Response:
        data = self._workspace.preferences().to_bytes()
        return _attachment("answers.json", data, "application/json")

    def workspace(self) -> Response:
        data = replace(self._workspace.stored, port=0, secret_digests=()).to_bytes()
        return _attachment("workspace.json", data, "application/json")

    def _context(self) -> dict[str, Any]:
        with self._work.turn():
            try:
                self._take_in_files()
                return page_context(self._workspace, self._folder, self._shown, self._flags)
            except (RelisError, Stopped) as error:
                problem = {"state": "problem", "problem": str(error)}
                return controls_context(self._workspace, self._folder) | problem

    def _as_shown(self, view: str) -> tuple[Result, Sharing]:
        """The result that the asking tab shows. After a restart it is worked out again."""
        name = request.args.get("shown", "")
        if self._shown.get(name) is None:
            with self._work.turn(), suppress(RelisError, Stopped):
                choices = replace(self._workspace.choices, **tab_changes(request.args))
                if result := self._workspace.result(replace(choices, view=view)):
                    current = self._shown.add(result, self._folder.sharing)
                    name = name or current
        return self._shown.get(name) or abort(409, _GONE)

    def _take_in_files(self) -> None:
        self._folder.refresh()
        self._workspace.take_in(self._folder.cluster)


def _is_navigation() -> bool:
    return request.headers.get("Sec-Fetch-Mode") == "navigate"


def _page(context: dict[str, Any], notice: str | None = None) -> str:
    return render("serve.html", notice=notice, root=g.root, nonce=g.nonce, **context)


def _attachment(name: str, data: bytes, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, mimetype=media_type, headers=headers)


# One piece of work at a time, which the page can watch and stop while it runs.


class Stopped(BaseException):
    """Like KeyboardInterrupt, it must pass through code that recovers from errors."""


class Work:
    def __init__(self) -> None:
        self._lock = RLock()
        self._stops = 0
        self.progress: Progress | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        stops_before = self._stops

        def watch(progress: Progress | None) -> None:
            self.progress = progress
            if progress and self._stops != stops_before:
                raise Stopped("you stopped it")

        with self._lock, watching(watch):
            try:
                yield
            finally:
                self.progress = None

    def stop(self) -> None:
        """Ends the running work, and any that waits, at its next report of progress."""
        self._stops += 1
