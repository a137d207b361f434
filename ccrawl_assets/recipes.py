"""Export and refine, each as its list of steps. Flags, Dagster's configuration, recipes, columns and cards follow."""

from ccrawl_assets.engine.step import Extract, Step
from ccrawl_assets.steps.budget import Budget
from ccrawl_assets.steps.classifier import Classifier
from ccrawl_assets.steps.decontaminate import Decontaminate
from ccrawl_assets.steps.dedup_digest import DedupDigest
from ccrawl_assets.steps.duplicates import Duplicates
from ccrawl_assets.steps.hosts import BlockHosts, OnlyHosts
from ccrawl_assets.steps.language import Language
from ccrawl_assets.steps.markup import Markup
from ccrawl_assets.steps.media import Media
from ccrawl_assets.steps.metadata import Metadata
from ccrawl_assets.steps.pii import MaskPii
from ccrawl_assets.steps.quality import Quality
from ccrawl_assets.steps.rating import Rating
from ccrawl_assets.steps.remeasure import Remeasure
from ccrawl_assets.steps.shuffle import Shuffle
from ccrawl_assets.steps.signals import Signals
from ccrawl_assets.steps.simhash import Simhash
from ccrawl_assets.steps.site_lines import SiteLines
from ccrawl_assets.steps.terms import Terms
from ccrawl_assets.steps.text_size import TextSize
from ccrawl_assets.steps.tokens import Tokens
from ccrawl_assets.steps.top import Top
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.steps.where import Where

EXPORT_STEPS: list[type[Step]] = [
    Media,
    BlockHosts,
    OnlyHosts,
    DedupDigest,
    Terms,
    Metadata,
    Rating,
    Extract,
    Markup,
    UserStage,
    MaskPii,
    Language,
    Simhash,
    Signals,
]

REFINE_STEPS: list[type[Step]] = [
    Language,  # with a model, after `TextSize`
    BlockHosts,
    OnlyHosts,
    Terms,
    Where,  # or later, after the step that adds a column of its expression
    TextSize,
    Quality,
    UserStage,
    Decontaminate,
    Markup,
    MaskPii,
    SiteLines,
    Duplicates,
    Remeasure,
    Classifier,
    Top,  # or later, after a `Where` on `token_count`
    Tokens,
    Budget,
    Shuffle,
]
