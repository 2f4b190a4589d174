import json
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from relis_gym import Cluster, RelisError, Request, brief, summarize, synthetic_cluster
from relis_gym.agents import llm as llm
from relis_gym.agents import load_agent, make_agent
from relis_gym.agents.base import POLICY
from relis_gym.agents.llm import Server
from relis_gym.pages.workspace import Workspace
from relis_gym.task import Task

KEY = "a-key-for-tests"
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MEETING = """Ann: Good morning, everyone, and thanks for coming.
Bo: We have agreed to sell the mill to the council in May.
Ann: I will send the contract to the lawyers by Friday.
Bo: Nobody knows yet who pays for the new roof."""


def numbers(prompt, words=""):
    return [int(n) for n, text in re.findall(r"^\[(\d+)\] (.*)", prompt, re.M) if words in text]


def asking(function, **settings):
    return make_agent("llm", function=function, **settings)


def picking(words):
    return asking(lambda prompt: ", ".join(map(str, numbers(prompt, words))) or "none")


@contextmanager
def serving(*replies):
    """A server on this machine that gives these replies in turn, the last one for ever."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({"path": self.path, "key": self.headers["Authorization"], **asked})
            reply = replies[min(len(requests), len(replies)) - 1]
            if callable(reply):
                reply = reply(asked["messages"][0]["content"])
            if isinstance(reply, str):
                reply = 200, json.dumps({"choices": [{"message": {"content": reply}}]})
            with suppress(OSError):
                self.send_response(reply[0])
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(reply[1].encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


def first_listed(prompt):
    return str(numbers(prompt)[0])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(autouse=True)
def _key_and_no_pause(monkeypatch):
    monkeypatch.setenv("RELIS_LLM_KEY", KEY)
    monkeypatch.setattr(llm, "_FIRST_PAUSE", 0)


@pytest.fixture
def task(example):
    return Task.create(example, "concepts-v2", words=40)


def test_a_reply_is_repaired_to_the_rules(task):
    everything = "999, 3, 3, " + ", ".join(map(str, range(1, task.n_sentences)))
    summary = asking(lambda _: everything).predict(task)
    assert summary[0] == 2
    assert task.rules.check(summary) == summary


def test_the_reward_shortlists_a_long_input():
    task = Task.create(synthetic_cluster(2000, seed=0), "concepts-v2")
    prompts = []
    asking(lambda prompt: prompts.append(prompt) or first_listed(prompt)).predict(task)
    shown = [number - 1 for number in numbers(prompts[0])]
    assert 1200 < task.cluster.lengths[shown].sum() <= 1500
    best = make_agent("td").fit(task).predict(task)
    assert len({*best} & {*shown}) > 0.8 * len(best)  # where chance gives a twentieth


def test_it_answers_and_refuses_for_itself(models, example):
    question = "What will the new wall cost?"
    answer = summarize(example, query=question, agent=picking("15 million"))
    assert "15 million" in answer.text
    assert (answer.answered, answer.confidence, answer.note) == (True, None, None)
    assert summarize(example, query=question, agent=picking("no such words")).answered is False
    other = "Which grapes grow in a cold climate?"
    assert summarize(example, query=other).answered is False
    assert summarize(example, query=other, agent=asking(first_listed)).answered
    broad = summarize(example, query="flood", reward="concepts-v2", agent=picking("no such words"))
    assert (broad.answered, broad.text) == (False, "")


def test_it_makes_minutes(models):
    def minute_taker(prompt):
        cues = {"decision": "roof", "is to do": "Good morning", "left open": "nothing"}
        cue = next(cue for goal, cue in cues.items() if goal in prompt)
        return ", ".join(map(str, numbers(prompt, cue))) or "none"

    decisions, actions, questions = brief(MEETING, by="minutes", agent=asking(minute_taker))
    assert ("roof" in decisions.text, "Good morning" in actions.text) == (True, True)
    assert questions.note == "None found."


def test_the_request_and_a_retry_after_nonsense_and_a_busy_server(task):
    with serving("A flood, I think.", (503, "busy"), "2") as (url, requests):
        assert make_agent("llm", url=url, model="small").predict(task) == [1]
    assert [len(request["messages"]) for request in requests] == [1, 3, 3]
    sent = [requests[0][name] for name in ("path", "key", "model")]
    assert sent == ["/v1/chat/completions", f"Bearer {KEY}", "small"]


@pytest.mark.parametrize(
    ("reply", "cause", "n_requests"),
    [
        (f"I will not, {KEY}.", "named no listed sentence in 3 attempts.*I will not", 3),
        ("none", "named no listed sentence", 3),
        ((200, '{"choices": [{"message": {"refusal": "Not allowed"}}]}'), "Not allowed", 3),
        ((429, "slow down"), "says 429: 'slow down'", 3),
        ((401, f"wrong key {KEY}"), "refuses access.*RELIS_LLM_KEY", 1),
        ((404, f"no such model for {KEY}"), "says 404: 'no such model", 1),
        ((307, ""), "redirects", 1),
        ((200, "<html>\x1b[2J"), "sent no chat completion", 1),
        (lambda _: time.sleep(1) or "1", "did not answer in 0.5 s", 1),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(task, reply, cause, n_requests):
    timeout = 0.5 if callable(reply) else 60
    with serving(reply) as (url, requests), pytest.raises(RelisError, match=cause) as raised:
        make_agent("llm", url=url, timeout=timeout).predict(task)
    assert len(requests) == n_requests
    assert KEY not in str(raised.value)
    assert str(raised.value).isprintable()


def test_no_proxy_sees_the_text(task, monkeypatch):
    with serving("1") as (proxy, spied), serving("2") as (url, _):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert make_agent("llm", url=url).predict(task) == [1]
    assert not spied


@pytest.mark.parametrize(
    ("url", "notice"),
    [
        ("http://localhost:11434/v1", None),
        ("http://[::1]:8080", None),
        ("https://llm.example/v1?token=secret", "sent to llm.example, which is not this machine"),
        ("http://localhost.example/v1", "sent unencrypted to localhost.example"),
    ],
)
def test_it_says_when_the_address_is_not_this_machine(url, notice, caplog):
    make_agent("llm", url=url)  # which sends nothing
    assert notice in caplog.text if notice else not caplog.text
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    "url", ["localhost:8080", "file:///tmp/a", "http://me:secret@localhost", ""]
)
def test_a_bad_address(url):
    with pytest.raises(RelisError, match="address") as raised:
        Server(url, None, 1)
    assert "secret" not in str(raised.value)


def test_a_file_cannot_name_a_server(tmp_path):
    with pytest.raises(RelisError, match="no policy"):
        asking(str).save(tmp_path / "a.npz")
    POLICY.save_arrays(
        tmp_path / "a.npz", {"agent": "llm", "settings": {"url": "http://[::1]"}}, {}
    )
    with pytest.raises(RelisError, match="never read from a file"):
        load_agent(tmp_path / "a.npz")


def test_the_commands(relis, corpus, tmp_path):
    out = tmp_path / "out.jsonl"
    flags = "--reward", "concepts-v2", "--agent", "llm"
    assert "--llm-url" in relis("summarize", "--example", *flags).err
    assert "needs --agent llm" in relis("summarize", "--example", "--llm-model", "small").err
    nobody = "--llm-url", f"http://127.0.0.1:{free_port()}"
    assert "cannot reach" in relis("batch", corpus, "--out", out, *flags, *nobody).err
    with serving(first_listed) as (url, requests):
        assert relis("summarize", "--example", *flags, "--llm-url", url).out.count("[1]") == 2
        for model in ("small", "small", "large"):
            done = relis(
                "batch", corpus, "--out", out, *flags, "--llm-url", url, "--llm-model", model
            )
            assert done.status == 0
    assert [request.get("model") for request in requests] == [None, *["small"] * 6, *["large"] * 6]
    assert KEY not in out.read_text()


def test_the_page_uses_it_outside_compare(example):
    options = {"reward": "concepts-v2", "agent": picking("15 million")}
    workspace = Workspace(example, Request(readable=True), **options)
    assert "15 million" in workspace.result(workspace.choices).text
    workspace.change(view="compare")
    assert workspace.result(workspace.choices).agent.name == "td"


def test_a_real_server_with_a_small_model():
    for module in ("torch", "transformers", "fastapi", "uvicorn", "openai"):
        pytest.importorskip(module)
    port = free_port()
    program = Path(sys.executable).with_name("transformers")
    with subprocess.Popen([program, "serve", "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            agent = make_agent("llm", url=f"http://127.0.0.1:{port}/v1", model=SMALL, tokens=12)
            cluster = Cluster.from_texts("The mill closed in May. Nine people lost their work.")
            summary = summarize(cluster, reward="concepts-v2", sentences=1, agent=agent)
        finally:
            server.terminate()
    assert summary.text in [sentence.text for sentence in cluster.sentences]
