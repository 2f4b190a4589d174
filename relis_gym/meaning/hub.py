"""Files from the Hugging Face Hub, and why they could not be had."""

import os
import ssl
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from relis_gym.support.progress import track

_SECONDS_TO_ANSWER = 4


def switch_off_telemetry() -> None:
    """For the hub's client, and for transformers, which follows its setting."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True  # it reads the variable only on import


def cached(name: str, revision: str) -> Path | None:
    """The model's folder in the Hugging Face cache, which may lack files. The hub is not asked."""
    switch_off_telemetry()
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) else None


def offered_files(name: str, revision: str, *, patient: bool) -> list[str]:
    """The names of a model's files. Unless `patient`, the hub has a few seconds to answer."""
    switch_off_telemetry()
    from huggingface_hub import HfApi

    # `list_repo_files` would retry until the time is up, and so hide the cause.
    timeout = None if patient else _SECONDS_TO_ANSWER
    info = HfApi().model_info(name, revision=revision, timeout=timeout)
    return [file.rfilename for file in info.siblings]


def announce(name: str, megabytes: int | None) -> None:
    """Say that a large download begins."""
    size = f" ({megabytes} MB)" if megabytes else ""
    print(f"Downloading {name}{size}, once. Your text is not sent.", file=sys.stderr)


def download(name: str, revision: str, files: Sequence[str], *, again: bool = False) -> Path:
    """Fetch one or more files in turn, and return the model's folder in the cache."""
    switch_off_telemetry()
    from huggingface_hub import hf_hub_download

    paths = [
        Path(hf_hub_download(name, file, revision=revision, force_download=again))
        for file in track(files, "Downloading a model")
    ]
    return paths[0].parents[files[0].count("/")]


def cause_of(error: BaseException) -> str:
    """Why a request failed, in words that say where to look."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "offline mode is on, by HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE"
    if isinstance(error, OSError) and error.strerror:  # such as a full disk
        return error.strerror
    chain = list(_chain(error))
    responses = (getattr(link, "response", None) for link in chain)
    status = next((response.status_code for response in responses if response is not None), None)
    proxy = _proxy_for(constants.ENDPOINT)
    # By name, since the client's HTTP library changes between its releases.
    errors = {type(link).__name__: link for link in chain}
    if status == 407 or "ProxyError" in errors:
        return f"{proxy or 'a proxy'} refused the connection: {status or errors['ProxyError']}"
    if status in (401, 403, 404):
        return f"the hub refused with status {status}: it has no such model, or denies access"
    if status:
        return f"the hub is busy or in trouble, with status {status}; try again later"
    if any(isinstance(link, ssl.SSLCertVerificationError) for link in chain):
        return "the certificate is not trusted; if it is a proxy's, name its CA in SSL_CERT_FILE"
    return f"{proxy} failed or gave no answer" if proxy else "the hub is out of reach"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _proxy_for(endpoint: str) -> str | None:
    """Its description, without the password that its address may hold."""
    hub = urlsplit(endpoint)
    proxies = getproxies()
    address = proxies.get(hub.scheme) or proxies.get("all")
    if not address or proxy_bypass(hub.netloc):
        return None
    return f"the proxy {address.rpartition('@')[2]}"
