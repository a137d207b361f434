"""Removes exact and near duplicates, across all files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from struct import pack
from typing import TYPE_CHECKING, Any, Self

from xxhash import xxh3_64_intdigest, xxh3_128_digest

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Check, Choices, CorpusStep, InputFile, Room, require_column
from ccrawl_assets.steps.markup import UNREWRITTEN
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.units import parse_percent
from ccrawl_assets.text.minhash import MAX_HASHES, SKETCH_WORDS, sign
from ccrawl_assets.text.scans import SCANS

if TYPE_CHECKING:
    import pyarrow as pa

CLUSTER_SIZE, NO_KEPT_DUPLICATES = "cluster_size", "no_kept_duplicates"
HELD_OUT, HAS_NEAR_COPY = "_held_out", "_has_near_copy"  # columns of the verdicts
KEPT_COPY = ("duplicate_of", "duplicate_of_url", "duplicate_of_crawl_id")


@dataclass(frozen=True)
class Duplicates(CorpusStep):
    dedup: str = option("minhash", "minhash, exact or none", choices=("minhash", "exact", "none"))
    keep: str = option("newest", "which of a cluster to keep: newest or longest", choices=("newest", "longest"))
    dedup_across: str = option("all", "all, or crawl to keep each crawl's own copy", choices=("all", "crawl"))
    ngram: int = option(5, "MinHash: words in a run", least=1, most=64)
    bands: int = option(14, "MinHash: bands; more find less similar pages", least=1, most=128)
    band_size: int = option(8, "MinHash: hashes in a band; more find only closer pages", least=1, most=64)
    against: tuple[str, ...] = option(
        (), "also remove duplicates of this data, which is not published", repeatable=True
    )
    validation: str = option("", "hold out about this share, such as 1%, as the split `validation`")
    seed: int = 0

    name, assets, always_runs, method = "dedup", ("scores", "clusters"), True, "2"
    columns = (Column(CLUSTER_SIZE, "int64", "This row and its removed duplicates, as a count"),)
    notes = (Column("_hashes", "binary", "In 64-bit words: the exact hash, a tie-break, the length, the signature"),)
    reads = ("url", "doc_id", "id", "warc_record_id", "crawl_date", "crawl_id", "extractor", CLUSTER_SIZE)
    checks = {NO_KEPT_DUPLICATES: "No two kept rows have the same text apart from link targets."}
    reasons = {
        "exact": "the same text as a kept row, apart from link targets",
        "near": "nearly the same text as a kept row",
        "against": "the same text, or nearly, as a row of --against",
        "same_page": "another extractor's row of this page is kept",
    }

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        return [replace(step, seed=choices.options["seed"]) for step in super().of(choices)]

    def __post_init__(self) -> None:
        if self.held_out == 100:
            raise UsageError("--validation 100% would leave nothing to train on.")
        if self.against and self.dedup == "none":
            raise UsageError("--against removes duplicates, so it cannot be used with --dedup none.")
        if self.bands * self.band_size > MAX_HASHES:
            raise UsageError(f"--bands times --band-size is {self.bands * self.band_size}, above {MAX_HASHES}.")

    @property
    def filters(self) -> bool:
        return self.dedup != "none"

    @property
    def held_out(self) -> Decimal:
        """In percent."""
        return parse_percent(self.validation, "--validation", "1%") if self.validation else Decimal(0)

    @property
    def _signs(self) -> bool:
        return self.dedup == "minhash" or bool(self.validation)

    def settings(self) -> dict[str, Any]:
        idle = {"ngram", "bands", "band_size"} if not self._signs else set()
        idle |= {"keep", "dedup_across"} if self.dedup == "none" else set()
        # What the set is compared with may be private and may grow, so the recipe has only the fact.
        own = {
            "against": bool(self.against) or (),
            "validation": f"{self.held_out:f}% seed {self.seed}" * bool(self.validation),
        }
        return {name: value for name, value in (super().settings() | own).items() if name not in idle}

    def measured_by(self) -> object:
        return (self.ngram, self.bands, self.band_size) if self._signs else ()

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        near = f" and near ones (MinHash on runs of {self.ngram} words, {self.bands} bands of {self.band_size})"
        scope = "within each crawl" if self.dedup_across == "crawl" else "across all crawls"
        keep = self.keep if any(file.has("crawl_date") or file.has("crawl_id") for file in files) else "longest"
        pages = " Keep one row of a page that several extractors have read." * (len(_extractors(files)) > 1)
        text = f"Remove exact duplicates{near * (self.dedup == 'minhash')} {scope}, and keep the {keep} copy.{pages}"
        sentences = {
            text: self.dedup != "none",
            "Remove duplicates of other data, which is not published here.": self.against,
            f"Hold out about {self.held_out:f}% for validation, with all their near duplicates.": self.validation,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        effect = (
            ", so it may hold each page more than once" if self.dedup == "none" else "; one row of each page is kept"
        )
        return [f"the input has rows of {' and '.join(_extractors(files))}{effect}"] * (len(_extractors(files)) > 1)

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        if self.dedup_across == "crawl" and self.dedup != "none":
            require_column(file, "crawl_id", "--dedup-across crawl")

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        return "url", "doc_id", "id", "warc_record_id"  # the first three are for masking

    def measure(self, document: Document) -> None:
        scan, text = SCANS.of(document.markdown)
        text = document.columns[UNREWRITTEN].encode() if UNREWRITTEN in document.columns else text
        exact, names = xxh3_128_digest(scan.without_targets().strip()), document.columns.get("warc_record_id") or ""
        hashes = exact + pack(
            "2Q", xxh3_64_intdigest(f"{document.url}{names}".encode(), xxh3_64_intdigest(text)), len(text)
        )
        if self._signs:  # a text without a word is like no other but its exact copies
            hashes += sign(scan, self.ngram, self.bands, self.band_size) or exact[:8] * (SKETCH_WORDS + self.bands)
        document.columns["_hashes"] = hashes

    def keys(self, rows: "pa.Table") -> "pa.Table":
        from ccrawl_assets.steps.duplicates.clusters import keys_of

        return keys_of(rows)

    def decide(self, room: Room) -> str:
        from ccrawl_assets.steps.duplicates.clusters import decisions

        return decisions(room, self)

    def undecided(self, rows: "pa.Table") -> Mapping[str, Any]:
        from ccrawl_assets.storage.tables import cluster_sizes

        return {CLUSTER_SIZE: cluster_sizes(rows)}

    def figures(self, room: Room) -> dict[str, int]:
        from ccrawl_assets.steps.duplicates.clusters import figures

        return figures(room, self.dedup_across)

    def checked(self, figures: Mapping[str, int]) -> list[Check]:
        twice = figures.get("kept_twice", 0)
        return [
            Check(NO_KEPT_DUPLICATES, not twice or self.dedup == "none", f"{twice:,} texts are kept more than once")
        ]


def _extractors(files: Sequence[InputFile]) -> list[str]:
    return sorted({file.extractor for file in files} - {""})
