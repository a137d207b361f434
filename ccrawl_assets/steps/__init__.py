"""The built-in stages. To add one, write its file and list it here."""

from importlib import import_module

from ccrawl_assets.steps.base import BuiltInStage

# Within a phase they run in this order. Their columns follow it too, so a stage with new columns goes last.
LISTED = (
    "block_hosts.BlockHosts",
    "only_hosts.OnlyHosts",
    "dedup_digest.DedupDigest",
    "terms.Terms",
    "pii.MaskPii",
    "language.Language",
    "simhash.Simhash",
    "signals.Signals",
    "metadata.Metadata",
    "markup.Markup",
)
STAGES: tuple[type[BuiltInStage], ...] = tuple(
    getattr(import_module(f"{__name__}.{module}"), name) for module, name in (entry.split(".") for entry in LISTED)
)
