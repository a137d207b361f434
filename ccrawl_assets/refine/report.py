"""The funnel and its examples as one HTML file that runs no script and loads nothing."""

from ccrawl_assets.refine.examples import BARELY_KEPT, LARGEST, Example, Examples
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.workshop import Check, Workshop
from ccrawl_assets.steps.language import standard_code
from ccrawl_assets.steps.quality.rules import meanings
from ccrawl_assets.support.html_report import report_template
from ccrawl_assets.support.units import format_bytes
from ccrawl_assets.text.masking import mask

LISTED_REASONS = 50
MEANINGS = {
    "language": "not one of the chosen languages",
    "language_confidence": "its language is too uncertain",
    "blocked_host": "on the block list",
    "other_host": "not on the list of hosts",
    "no_host": "its URL has no host to check against the block list",
    "same_page": "another extractor's row of this page is kept",
    "opt_out": "the page opts out",
    "where": "the expression is false or null",
    "empty": "no text",
    "too_large": "over 32 MiB of text",
    "exact": "the same text as a kept row, apart from link targets",
    "near": "nearly the same text as another row of its cluster",
}


def report(shop: Workshop, funnel: Funnel, examples: Examples, checks: list[Check]) -> str:
    plan = shop.plan

    def limit_of(example: Example) -> str:
        rules = plan.rules.of(standard_code(example.language))
        return next((f"{rule.limit:g}" for rule in rules if rule.name == example.reason), "")

    filters = {"size": format_bytes, "limit": limit_of, "masked": mask if plan.options.mask_pii else str}
    return report_template(__package__, filters | {"share_of": _share}).render(
        funnel=funnel,
        files=len(shop.survey.inputs),
        recipe=plan.recipe.settings | ({"where": plan.options.where} if "where" in plan.recipe.settings else {}),
        warnings=[check.detail for check in checks if not check.passed],
        examples=dict(examples.kinds),
        barely_kept=BARELY_KEPT,
        largest=LARGEST,
        meanings=MEANINGS | meanings(),
        listed=LISTED_REASONS,
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "0%"
