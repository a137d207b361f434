"""Sorts the Hub's failures by what to do next, and words those that will last."""

import re
from collections.abc import Mapping

from ccrawl_assets.support.errors import Failure, Fatal, Transient, UsageError
from ccrawl_assets.support.retry import retry_after

RATE_LIMIT_RESET = re.compile(r"\bt=(\d+)")
WAIT_IN_MESSAGE = re.compile(r"in (?:about )?(\d+) (second|minute|hour)")
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
MAX_MESSAGE_CHARS = 500
TOKEN_ADVICE = "Set HF_TOKEN to a token with write access to it."
# The first that matches the Hub's words.
ADVICE = {
    r"too many files|files? (?:count )?limit|number of files": (
        "Go on in a new repo with --shards for the rest, or begin again with {part} in --repo."
    ),
    r"storage|quota|billing|payment|upgrade": "Free some storage, make the repo public or change the plan; run again.",
    r"metadata|yaml|README": "Mend the header of README.md on the Hub, and run again.",
    r"token|permission|rights|access|authori|forbidden|credentials": TOKEN_ADVICE,
}


class Conflict(Transient):
    """Another commit came first."""


class Throttled(Transient):
    """A quota is used up, and the Hub has said for how long."""


class Missing(Fatal):
    """There is no such repo, or the token may not see it."""


def sorted_failure(error: BaseException, repo: str, token: str, writes: bool = True) -> Failure:
    # The client wraps some failures of uploads and card validation.
    first = error
    import httpx2
    from huggingface_hub.errors import HfHubHTTPError

    while not isinstance(error, httpx2.HTTPError) and error.__cause__:
        error = error.__cause__
    if not isinstance(error, HfHubHTTPError | httpx2.HTTPStatusError):
        words = redacted(str(error), token)
        is_refusal = words.startswith("LFS batch API returned errors") or re.search(r"\b40[03] (?:Bad|Forb)", words)
        return (
            _lasting(repo, f"the upload was refused ({words})")
            if is_refusal
            else Transient(f"{type(error).__name__} {words}")
        )
    status = error.response.status_code
    said = redacted(getattr(error, "server_message", None) or (str(first) if first is not error else ""), token)
    answer = f"the Hub answered {status}" + (f" ({said})" if said else "")
    if status in (409, 412):
        return Conflict(answer)
    wait = _named_wait(error.response.headers, said)
    if status == 429 and wait is not None:
        return Throttled(answer, wait)
    if status in (408, 429) or status >= 500:
        return Transient(answer, wait)
    if not writes:
        return UsageError(f"Cannot read {repo}: {answer}. Check its name, and set HF_TOKEN if it is private.")
    if status == 401 or (status == 403 and not said):
        return Fatal(f"Cannot write to {repo}: {answer}. {TOKEN_ADVICE}")
    return _lasting(repo, answer, Missing if status == 404 else Fatal)


def _lasting(repo: str, answer: str, kind: type[Fatal] = Fatal) -> Fatal:
    """Every later commit would meet the same answer."""
    advice = (advice for words, advice in ADVICE.items() if re.search(words, answer, re.I))
    otherwise = "Look at the repo and at your account on the Hub, and run again."
    return kind(f"Cannot publish to {repo}: {answer}. {next(advice, otherwise)}")


def redacted(message: str, token: str) -> str:
    hidden = message.replace(token, "***") if token else message
    without_queries = re.sub(r"(?<=\S)\?\S+", "", hidden)  # a query may hold a signature
    return " ".join(without_queries.split())[:MAX_MESSAGE_CHARS]


def _named_wait(headers: Mapping[str, str], message: str) -> float | None:
    if (seconds := retry_after(headers.get("Retry-After"))) is not None:
        return seconds
    # The commit quota is named in the message only, beside a header about the ordinary limit.
    if found := WAIT_IN_MESSAGE.search(message):
        return int(found[1]) * UNIT_SECONDS[found[2]]
    found = RATE_LIMIT_RESET.search(headers.get("RateLimit", ""))
    return int(found[1]) if found else None
