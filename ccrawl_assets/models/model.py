"""A model that a user names: a path, or ORG/REPO[@REVISION][/FILE] on the Hub. It is checked before any work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from xxhash import xxh3_128

from ccrawl_assets.engine.pool import CannotStart, Pool
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.literal import as_code

ON_THE_HUB = re.compile(r"(?:hf://)?(?P<repo>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[^/]+))?(?:/(?P<file>.+))?")
PICKLE = re.compile("pytorch_model|training_args")
CONFIG, FAST_TEXT_SUFFIXES = "config.json", (".bin", ".ftz")
TRANSFORMER_SUFFIXES = (".json", ".safetensors", ".txt", ".model")  # neither code nor pickles


@dataclass(frozen=True)
class Model:
    path: Path
    name: str  # as the public may see it
    digest: str
    labels: tuple[str, ...]
    uses_gpu: bool

    @classmethod
    def named(cls, typed: str, account: Any = None) -> "Model":
        try:
            path, name = _located(typed, account)
            files = sorted(one for one in path.iterdir() if one.suffix in TRANSFORMER_SUFFIXES) if path.is_dir() else []
            return _examined(path, name, tuple((one, one.stat().st_ctime_ns) for one in files or [path]))
        except (OSError, ValueError, CannotStart) as error:
            cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
            raise UsageError(f"Cannot use the model {typed}: {cause}.") from None

    @property
    def sentence(self) -> str:
        return f"{as_code(self.name)} (content {as_code(self.digest)})"

    def probabilities(self, texts: Sequence[str]) -> Any:
        """An array with a row for each text, and a column for each label."""
        return _loaded(self.path, self.digest).probabilities(texts)


@cache
def _loaded(path: Path, digest: str) -> Any:
    if path.is_dir():
        from ccrawl_assets.models.transformer import Transformer

        return Transformer(path)
    from ccrawl_assets.models.fast_text import FastText

    return FastText(path)


@lru_cache(maxsize=8)
def _examined(path: Path, name: str, files: tuple[tuple[Path, int], ...]) -> Model:
    """`files` have their times, so that a changed one is examined again."""
    if path.is_dir():
        _require_transformer(path)
    # In a worker, since this process should hold no model and a damaged one can crash its library.
    with Pool(1, partial(_described, path)) as pool:
        reply, digest = pool.submit("reply"), xxh3_128()
        for file, _ in files:
            with file.open("rb") as opened:
                for piece in iter(partial(opened.read, 1 << 20), b""):
                    digest.update(piece)
        if isinstance(described := reply.result(), str):
            raise ValueError(described)
    return Model(path, name, digest.hexdigest()[:24], *described)


def _described(path: Path, allow: object) -> SimpleNamespace:
    try:
        model = _loaded(path, "")
        reply: object = tuple(model.labels), getattr(model, "device", "") == "cuda"
    except Exception as error:  # the libraries raise many kinds
        reply = "it needs its own code, which is never run" if "trust_remote_code" in str(error) else str(error)
    return SimpleNamespace(reply=lambda: reply)


def _require_transformer(folder: Path) -> None:
    if not (folder / CONFIG).exists():
        raise ValueError(f"the folder has no {CONFIG}. Name a fastText file, or a transformers folder")
    if not any(folder.glob("*.safetensors")):
        raise ValueError("it has no .safetensors weights, and pickled ones are never loaded")
    if not (find_spec("transformers") and find_spec("torch")):
        raise ValueError("it needs the extra `transformers`, as in pip install '.[transformers]'")


def _located(typed: str, account: Any) -> tuple[Path, str]:
    """With its name. A local folder's path is nobody else's business."""
    address = ON_THE_HUB.fullmatch(typed)
    if not typed.startswith("hf://") and (path := typed_path(typed)).exists():
        return path.resolve(), path.name
    if not address or Path(address["repo"]).suffix in FAST_TEXT_SUFFIXES:
        raise ValueError("there is no such file or folder. A model on the Hub is written ORG/REPO or ORG/REPO/FILE")
    return _downloaded(address["repo"], address["revision"], address["file"], account), typed.removeprefix("hf://")


def _downloaded(repo: str, revision: str | None, file: str | None, account: Any) -> Path:
    """Into the Hub's cache, which also serves while the Hub cannot be reached."""
    import httpx2
    import huggingface_hub as hub

    api = hub.HfApi(account and (account.endpoint or None), account and (account.token or None))
    try:
        if not file:
            own: Any = {"allow_patterns": [f"*{suffix}" for suffix in TRANSFORMER_SUFFIXES], "ignore_patterns": "*/*"}
            snapshot = partial(api.snapshot_download, repo, revision=revision, **own)
            try:
                names = api.list_repo_files(repo, revision=revision)
            except (httpx2.HTTPError, OSError):
                names = [path.name for path in Path(snapshot()).iterdir()]
            files = [name for name in names if name.endswith(FAST_TEXT_SUFFIXES) and not PICKLE.match(name)]
            if CONFIG in names and (not files or any(name.endswith(".safetensors") for name in names)):
                return Path(snapshot())
            if len(files) != 1:
                raise ValueError(f"name one of its files: {', '.join(files)}" if files else "the repo holds no model")
            (file,) = files
        return Path(api.hf_hub_download(repo, file, revision=revision))
    except (hub.errors.RepositoryNotFoundError, hub.errors.RemoteEntryNotFoundError, hub.errors.RevisionNotFoundError):
        raise ValueError("it is neither on this machine nor on the Hub, or your token may not read it") from None
    except (httpx2.HTTPError, hub.errors.LocalEntryNotFoundError) as error:
        raise ValueError(f"it is not on this machine, and the Hub fails ({str(error).splitlines()[0]})") from None
