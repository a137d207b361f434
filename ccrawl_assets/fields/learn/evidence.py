"""Why a field's values can be trusted, or why not."""

import math
from typing import Any

from ccrawl_assets.fields.drift import Profile
from ccrawl_assets.fields.learn.examples import Fit, as_list
from ccrawl_assets.fields.learn.hints import Hints
from ccrawl_assets.fields.learn.query import Guess
from ccrawl_assets.fields.learn.spot import EXAMPLE

Json = dict[str, Any]
WEAK = 0.6
LEAST_PAGES_TO_VARY = 4
MODEL_TRUST = 0.8


def evidence_of(fit: Fit, guess: Guess | None, profile: Profile, schema: Json, is_model_labelled: bool) -> Json:
    """A doubt multiplies the confidence, and is named where the field ends up weak."""
    if guess:
        score, source, clue = guess.reason
        confidence = 1 / (1 + math.exp(-(8 * (score - 0.45) + 6 * (min(score - guess.rival, 0.3) - 0.08))))
        doubts = {"another place in the page fits almost as well": 1.0} if guess.rival > 0.8 * score else {}
    else:
        source, clue = (
            EXAMPLE,
            f"{fit.examples} {'model-labelled ' * is_model_labelled}example{'s' * (fit.examples > 1)}",
        )
        confidence, doubts = (1 - 0.25**fit.examples) * (MODEL_TRUST if is_model_labelled else 1), {}
    hints, values = Hints(schema), [value for sample in profile.samples for value in as_list(sample)]
    allowed = sum(hints.allows(value) for value in values if isinstance(value, str)) + sum(
        not isinstance(value, str) for value in values
    )
    doubts |= {
        "its locator misses some of the values that it was learned from": fit.f1**3,
        "other locators that fit as well give other values": min(1, 0.45 + 0.6 * fit.agreement),
        "its values on other pages look unlike those that it was learned from": min(1, 0.2 + fit.likeness),
        "few other pages have a value": min(1, 0.3 + 1.2 * fit.reach),
        "it is read from a menu": 1 - 0.6 * fit.menu_share,
        "every page gives the same value": 0.55
        if len(profile.samples) == 1 and profile.filled >= LEAST_PAGES_TO_VARY
        else 1,
        f"some values do not fit the schema's {hints.rule}": 0.3 + 0.7 * allowed / len(values) if values else 1,
    }
    confidence = round(confidence * math.prod(doubts.values()), 2)
    named = [doubt for doubt, factor in doubts.items() if factor < 0.9 or doubt.startswith("another")]
    warning = f"is weak (confidence {confidence:.2f}): it rests on {clue}{''.join(f'; {doubt}' for doubt in named)}"
    return {
        "source": source,
        "clue": clue,
        "confidence": confidence,
        **profile.to_json(),
        "warning": warning * (confidence < WEAK),
    }
