"""`adult_score`: how surely a page is pornography or an advertisement for sex."""

import math
import re
import tomllib
from functools import cache
from importlib.resources import files

from ccrawl_assets.steps.quality.junk import Sight
from ccrawl_assets.steps.rating import ADULT_RATING
from ccrawl_assets.text.lexicon import Lexicon

LISTS = ("explicit", "suggestive", "sober")
# So many different entries, covering such a share of the words, give 0.5. More of one makes up for less of the other.
ENOUGH_ENTRIES, ENOUGH_SHARE, MOST_MADE_UP = 1.7, 0.011, 2.5
SUGGESTIVE, SUGGESTIVE_ALONE = 0.35, 0.22  # of an explicit entry, with one in the text and without
FEWEST_WORDS = 150  # a shorter text counts as so long
IN_THE_HEAD, IN_THE_HOST = 0.5, 0.5
HOST = re.compile(r"porn|xxx|xnxx|xvideo|hentai|escort|sexcam|camgirl|\.(?:sex|adult)$", re.I)


def word_lists() -> str:
    return files(__package__).joinpath("adult.toml").read_text("utf-8")


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(word_lists())


@cache
def _lexicon(language: str) -> Lexicon:
    """Of every language, for none."""
    tables = _tables()
    chosen = [table for name, table in tables.items() if language in ("", name, *table.get("also_for", "").split())]
    lists = [",".join(table.get(name, "") for table in (tables["all"], *chosen)).split(",") for name in LISTS]
    return Lexicon([[], [], *([entry.strip() for entry in entries] for entries in lists)])


def adult_score(sight: Sight, language: str, is_sure: bool, junk_score: float) -> float:
    """The same words weigh more in junk than in prose."""
    if sight.columns.get(ADULT_RATING) is True:
        return 1.0
    lexicon, words = _lexicon(language if is_sure else ""), max(FEWEST_WORDS, sight.measures["words"] or 0)
    explicit, suggestive, sober = lexicon.mark(sight.text)[2:]
    in_head = lexicon.mark(sight.head)[2][1]
    doubt = 1 + sober[1] * (FEWEST_WORDS / words) ** 0.5
    weight = (SUGGESTIVE if explicit[1] else SUGGESTIVE_ALONE) / doubt
    covered = min(suggestive[0], suggestive[1] * words / FEWEST_WORDS)  # a page repeats the word for its subject
    share, entries = (explicit[0] + weight * covered) / doubt / words, (explicit[1] + weight * suggestive[1]) / doubt
    halves = (min(MOST_MADE_UP, half) for half in (share / ENOUGH_SHARE, entries / ENOUGH_ENTRIES))
    evidence = math.prod(halves) ** 0.5 * (1 + junk_score / 2)
    evidence += (IN_THE_HEAD * min(in_head, 3) + IN_THE_HOST * bool(HOST.search(sight.address["host"]))) / doubt
    return evidence**3 / (1 + evidence**3)
