"""A language model names the sentences. The reward shortlists them, and the rules check them."""

import http.client
import ipaddress
import json
import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, Self
from urllib.parse import urlsplit

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.td.candidates import shortlist
from relis_gym.envs.prompts import named_in, prompt_for
from relis_gym.meaning.model_files import ModelUnavailable
from relis_gym.support.arrays import Ints, first_places, ranges
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike
from relis_gym.task import Task
from relis_gym.text.display import printable

# A server with OpenAI's chat interface.
#
# It is reached through `http.client`, which follows no redirect and knows no proxy, so the text
# goes to the given address and to no other.

logger = logging.getLogger(__name__)

KEY_VARIABLE = "RELIS_LLM_KEY"  # never OPENAI_API_KEY, which is meant for one host alone
_ENDPOINT = "/chat/completions"
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
_PASSING = (408, 429, 500, 502, 503, 504)
_FOR_ONE_PROMPT = (400, 413, 422)  # such as one that is too long, or is filtered
_MOST_BYTES = 2**22
_QUOTED = 200  # characters

Chat = list[dict[str, str]]


class ServerUnavailable(ModelUnavailable):
    """No prompt would fare better now."""


class ServerBusy(ServerUnavailable):
    """It may answer in a moment."""


def quoted(text: str) -> str:
    """The opening of what a server said, without the key, which some repeat."""
    key = _key()
    return repr(printable(text.replace(key, "[key]") if key else text)[:_QUOTED])


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


class Server:
    """`url` is the base address, such as http://localhost:11434/v1. Messages name only its host."""

    def __init__(self, url: str, model: str | None, timeout: float) -> None:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in _CONNECTIONS and parts.hostname and parts.port != 0
        except (ValueError, AttributeError):
            is_valid = False
        if not (is_valid and url.isascii() and url.isprintable() and " " not in url):
            raise RelisError("the server's address must be like http://localhost:11434/v1")
        if "@" in parts.netloc:
            raise RelisError(f"leave the password out of the address, and set {KEY_VARIABLE}")
        path = parts.path.rstrip("/").removesuffix(_ENDPOINT) or "/v1"
        self._target = path + _ENDPOINT + f"?{parts.query}" * bool(parts.query)
        self._parts = parts
        self._model = model
        self._timeout = timeout
        self.name = f"the server at {parts.netloc}"

    @property
    def notice(self) -> str | None:
        """What to tell the user if the address is not this machine's."""
        host = self._parts.hostname or ""
        with suppress(ValueError):
            if host == "localhost" or ipaddress.ip_address(host).is_loopback:
                return None
        manner = "" if self._parts.scheme == "https" else " unencrypted"
        return f"your text is sent{manner} to {self._parts.netloc}, which is not this machine"

    def announce(self) -> None:
        """Give the `notice`, once in a process."""
        if self.notice:
            _say_once(self.notice)

    def reply(self, chat: Chat, seed: int, tokens: int) -> str:
        """The model's next message. Where it refuses, that is the refusal."""
        asked = {"messages": chat, "temperature": 0, "seed": seed, "max_tokens": tokens}
        status, body = self._post(asked | ({"model": self._model} if self._model else {}))
        said = quoted(body.decode(errors="replace"))
        if status in (401, 403):
            raise ServerUnavailable(f"{self.name} refuses access ({status}): check {KEY_VARIABLE}")
        if 300 <= status < 400:
            raise ServerUnavailable(f"{self.name} redirects elsewhere: give the final address")
        if status != 200:
            kind = RelisError if status in _FOR_ONE_PROMPT else ServerUnavailable
            raise (ServerBusy if status in _PASSING else kind)(f"{self.name} says {status}: {said}")
        try:
            message = json.loads(body)["choices"][0]["message"]
            return "".join(message.get("content") or message.get("refusal") or "")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ServerUnavailable(f"{self.name} sent no chat completion, but {said}") from None

    def _post(self, asked: dict[str, Any]) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"}
        if key := _key():
            if not (key.isascii() and key.isprintable()):  # the library's error would show it
                raise ServerUnavailable(f"{KEY_VARIABLE} holds a character that no key has")
            headers["Authorization"] = f"Bearer {key}"
        deadline = time.monotonic() + self._timeout
        connection = _CONNECTIONS[self._parts.scheme](self._parts.netloc, timeout=self._timeout)
        try:
            with closing(connection):
                connection.request("POST", self._target, json.dumps(asked), headers)
                with connection.getresponse() as response:
                    body = b""
                    while len(body) < _MOST_BYTES and (piece := response.read1()):
                        body += piece
                        if time.monotonic() > deadline:  # the socket's limit is for each piece
                            raise TimeoutError
                    return response.status, body
        except TimeoutError:
            late = f"{self.name} did not answer in {self._timeout:g} s: raise --llm-timeout"
            raise ServerUnavailable(late) from None
        except (OSError, http.client.HTTPException) as error:
            raise ServerUnavailable(f"cannot reach {self.name}: {quoted(str(error))}") from None


@cache
def _say_once(notice: str) -> None:
    logger.warning("%s", notice)


# The agent.

_AGAIN = "Reply only with numbers from the list, separated by commas."
_FIRST_PAUSE = 1.0  # seconds, before a busy server is asked again


@dataclass(kw_only=True, eq=False)
class LLMAgent(Agent):
    """Plays the prompt of `relis/TextSumm-v0` through a server or a function."""

    name = "llm"
    needs_fit = False
    metered = False  # it has the reward score only single sentences, for its shortlist
    reads_text = True

    url: str | None = None  # of a server with OpenAI's chat interface
    model: str | None = None  # its name there, if the server has several
    function: Callable[[str], str] | None = None  # from a prompt to a reply, in place of a server
    timeout: float = 300.0  # seconds for one reply
    tokens: int = 2048  # the most in a reply, with any thinking
    attempts: int = 3  # for one summary, if the server is busy or a reply names no sentence
    shortlist: int = 1500  # the most words of text in a prompt, unless the budget needs more

    def _check_settings(self) -> None:
        super()._check_settings()
        if (self.url is None) == (self.function is None):
            raise RelisError(
                "the llm agent needs one server or function: pass --llm-url, such as "
                'http://localhost:11434/v1, or use make_agent("llm", url=...) or function=...'
            )
        if self.url is not None:
            self._server.announce()
        elif not callable(self.function):
            raise RelisError("function must take a prompt and return the reply")

    @property
    def _server(self) -> Server:
        return Server(self.url or "", self.model, self.timeout)

    @property
    def notice(self) -> str | None:
        """That the text leaves this machine, if it does."""
        return self._server.notice if self.url else None

    def _predict(self, task: Task) -> Sequence[int]:
        return self.choose(task)

    def choose(self, task: Task, goal: str | None = None) -> list[int]:
        """The sentences that `goal`, or else the summary or answer. They may be none."""
        rules = task.rules
        shown = self._shown(task)
        if not len(np.setdiff1d(shown, rules.kept)):
            return rules.completed([])
        may_decline = goal or task.cluster.query or len(rules.kept)
        chat = [{"role": "user", "content": prompt_for(task, shown, goal)}]
        for attempt in range(1, self.attempts + 1):
            try:
                reply = self._reply(chat)
            except ServerBusy:
                if attempt == self.attempts:
                    raise
                time.sleep(_FIRST_PAUSE * 2 ** (attempt - 1))
                continue
            named = named_in(reply)
            listed = [sentence for sentence in named or () if sentence in shown]
            if listed or (named == [] and may_decline):
                return rules.in_order(np.array(listed, np.int64))
            chat[1:] = [{"role": "assistant", "content": reply[-500:]}]
            chat.append({"role": "user", "content": _AGAIN})
        raise RelisError(
            f"the language model named no listed sentence in {self.attempts} attempts; "
            f"it last said {quoted(reply)}"
        )

    def _reply(self, chat: Chat) -> str:
        if self.function is None:
            return self._server.reply(chat, self.seed, self.tokens)
        reply = self.function("\n\n".join(m["content"] for m in chat if m["role"] == "user"))
        if not isinstance(reply, str):
            raise RelisError(f"the llm agent's function must return text, not {reply!r:.80}")
        return reply

    def _shown(self, task: Task) -> Ints:
        """All sentences that may be chosen or, of a long input, those that the reward likes."""
        rules = task.rules
        usable = rules.usable
        lengths = task.cluster.lengths
        words = task.request.words_for(task.cluster)
        room = max(self.shortlist, 2 * words)
        if lengths[usable].sum() <= room:
            return usable
        explanation = task.reward.explanation
        worth = task.reward.utilities(usable[:, None])
        if explanation and explanation.shares:
            worth = np.array([explanation.shares.get(index, 0) for index in usable.tolist()])
        order = usable[np.argsort(-worth, kind="stable")]
        if task.reward.coverage and not (explanation and explanation.shares):
            # The best sentences alone may all tell one fact. The table knows what each adds.
            varied, guess = shortlist(rules, task.reward.coverage, room / words)
            order = np.concatenate([guess, order[np.isin(order, varied)], order]).astype(int)
        whole = ranges(order - rules.needs[order], rules.needs[order] + 1)
        distinct = whole[first_places(whole)]
        return np.sort(distinct[lengths[distinct].cumsum() <= room])

    def save(self, path: PathLike) -> NoReturn:
        raise RelisError("the llm agent learns nothing, so it has no policy to save")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A file must never say where a user's text is sent."""
        raise RelisError(f"{path} names the llm agent, which is never read from a file")
