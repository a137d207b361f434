"""The funnel and its examples as one HTML file that loads nothing. Its one script searches the sample."""

import base64
import hashlib
from collections.abc import Callable
from importlib.resources import files

from markupsafe import Markup

from ccrawl_assets.engine.step import Check, shown
from ccrawl_assets.refine.distributions import Distribution, figure
from ccrawl_assets.refine.examples import BARELY_KEPT, LARGEST, ORIGINAL, SAMPLE, Example, Examples, rank_of
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.steps.quality import Quality
from ccrawl_assets.steps.quality.rules import Rules, meanings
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

    def masked(text: str) -> str:
        return str(shown(space.steps, {"text": text})["text"])

    originals = {example.rank: example for example in examples.kinds.get((ORIGINAL, ""), ())}
    sample = sorted(example for fate in ("kept", "removed") for example in examples.kinds.get((SAMPLE, fate), ()))
    script = files(__package__).joinpath("report.js").read_text("utf-8")
    filters: dict[str, Callable[..., object]] = {
        "size": format_bytes,
        "figure": figure,
        "limit": limit_of,
        "masked": masked,
        "original": lambda one: originals.get(rank_of(one.duplicate_of, one.duplicate_of_crawl_id)),
    }
    return report_template(__package__, filters | {"share_of": _share}).render(
        funnel=funnel,
        files=len(space.survey.inputs),
        recipe={name: value for name, value in plan.recipe.settings.items() if name != "quality_rules"}
        | ({"where": chosen["where"]} if "where" in plan.recipe.settings else {}),
        warnings=[check.detail for check in checks if not check.passed],
        examples=dict(examples.kinds),
        distributions=scores,
        sample=[
            [
                f"{one.step}: {one.reason}" if one.step else "kept",
                one.value * bool(one.step),
                one.language,
                one.crawl_id,
                one.url,
                one.chars,
                masked(one.text),
            ]
            for one in sample
        ],
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rules=quality.rules.limits[""],
        default_rules=Rules.read().limits[""],
        changes=quality.rules.changes_from(Rules.read()),
        lengths=[
            (f"{format_bytes(1 << int(power))} to {format_bytes(2 << int(power))}", total)
            for power, total in sorted(funnel.totals.by["length"].items(), key=lambda entry: int(entry[0]))
        ],
        barely_kept=BARELY_KEPT,
        largest=LARGEST,
        meanings={name: text for step in space.steps for name, text in step.reasons.items()} | meanings(),
        own_steps={step.name for step in space.steps if not isinstance(step, UserStage)},
        listed=LISTED_REASONS,
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "0%"
