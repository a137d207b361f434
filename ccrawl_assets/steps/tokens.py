"""Token counts, with the `tokenizers` library."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, InputFile, Step
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.literal import as_code

TOKEN_COUNT = "token_count"
TOKENIZED_CHARS = 1 << 20  # a tokenizer takes a hundred times a text's size


@dataclass(frozen=True)
class Tokens(Step):
    tokenizer: str = option("", "add token_count, by this tokenizer.json or this model on the Hub")
    definition: str = ""  # its JSON

    name, columns = "tokens", (Column(TOKEN_COUNT, "int64", "Tokens of the text, without special tokens"),)

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        typed = choices.options["tokenizer"]
        return [cls(typed, read_tokenizer(typed, choices.account))] if typed else []

    def settings(self) -> dict[str, Any]:
        return {"tokenizer": digest_of(self.definition)}

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        path = typed_path(self.tokenizer)  # a local path is nobody else's business
        return f"Count tokens with {as_code(path.name if path.exists() else self.tokenizer)}."

    @cached_property
    def _count(self) -> "TokenCounter":
        return TokenCounter(self.definition)

    def prepare(self) -> None:
        self._count("")

    def measure(self, document: Document) -> None:
        document.columns[TOKEN_COUNT] = self._count(document.markdown)


def read_tokenizer(typed: str, account: Any) -> str:
    """Its JSON."""
    import huggingface_hub  # it takes long to import

    path = typed_path(typed)
    path = path / "tokenizer.json" if path.is_dir() else path
    is_name = not path.exists() and not typed.startswith((".", "/", "~")) and not typed.lower().endswith(".json")
    try:
        if is_name:
            place: dict[str, Any] = {"endpoint": account.endpoint or None, "token": account.token or None}
            path = typed_path(huggingface_hub.hf_hub_download(typed, "tokenizer.json", **place))
        text = path.read_text("utf-8-sig")
        TokenCounter(text)
    except Exception as error:  # before version 1, tokenizers raises nothing more exact
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise UsageError(
            f"Cannot load the tokenizer {typed}: {cause}. Name a tokenizer.json, or a model on the Hub that has one."
        ) from None
    return text


class TokenCounter:
    def __init__(self, tokenizer: str) -> None:
        from tokenizers import Tokenizer

        loaded: Any = Tokenizer.from_str(tokenizer)
        if hasattr(loaded, "compile"):
            self._encode = partial(loaded.compile().encode, padding=None, truncation=None)
        else:  # before version 1, which is what transformers 5 requires
            loaded.no_padding()
            loaded.no_truncation()
            self._encode = partial(loaded.encode)

    def __call__(self, text: str) -> int:
        return sum(len(self._encode(part, add_special_tokens=False)) for part in _parts(text))


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > TOKENIZED_CHARS:
        stop = text.rfind(" ", start + TOKENIZED_CHARS // 2, start + TOKENIZED_CHARS)
        stop = stop if stop > 0 else start + TOKENIZED_CHARS
        yield text[start:stop]
        start = stop
    yield text[start:]
