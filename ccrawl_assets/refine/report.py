"""The funnel and its examples as one HTML file that runs no script and loads nothing."""

from collections.abc import Callable

from ccrawl_assets.engine.step import Check, shown
from ccrawl_assets.refine.distributions import Distribution
from ccrawl_assets.refine.examples import BARELY_KEPT, LARGEST, Example, Examples
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.steps.quality import Quality
from ccrawl_assets.steps.quality.rules import meanings
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.support.declare import Use
from ccrawl_assets.support.html_report import report_template
from ccrawl_assets.support.units import format_bytes
from ccrawl_assets.text.language_codes import standard_code

LISTED_REASONS = 50


def report(
    space: Workspace, funnel: Funnel, examples: Examples, checks: list[Check], scores: list[Distribution]
) -> str:
    plan, chosen = space.plan, space.plan.options.values(Use.REFINE)
    quality = next((step for step in space.steps if isinstance(step, Quality)), Quality())

    def limit_of(example: Example) -> str:
        rules = quality.rules.of(standard_code(example.language))
        return next((f"{rule.limit:g}" for rule in rules if rule.name == example.reason), "")

    filters: dict[str, Callable[..., object]] = {
        "size": format_bytes,
        "limit": limit_of,
        "masked": lambda text: shown(space.steps, {"text": text})["text"],
    }
    return report_template(__package__, filters | {"share_of": _share}).render(
        funnel=funnel,
        files=len(space.survey.inputs),
        recipe=plan.recipe.settings | ({"where": chosen["where"]} if "where" in plan.recipe.settings else {}),
        warnings=[check.detail for check in checks if not check.passed],
        examples=dict(examples.kinds),
        distributions=scores,
        barely_kept=BARELY_KEPT,
        largest=LARGEST,
        meanings={name: text for step in space.steps for name, text in step.reasons.items()} | meanings(),
        own_steps={step.name for step in space.steps if not isinstance(step, UserStage)},
        listed=LISTED_REASONS,
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "0%"
