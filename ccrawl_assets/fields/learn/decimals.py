"""Whether a site's 1.299 is about one or about a thousand."""

import re
from contextlib import suppress

from ccrawl_assets.fields.forms import FORMS
from ccrawl_assets.fields.learn.sample import Sample

CENTS = re.compile(r"\d([.,])\d\d(?![\d.,])")


def decimal_mark_of(sample: Sample) -> str:
    """From the cents of its prices, or else from its declared language. Empty where neither tells."""
    from babel import Locale, UnknownLocaleError, numbers  # slow to load, and only numbers need it

    texts = (
        text.text for page in sample.pages for text in page.texts if len(text.text) < 40 and CENTS.search(text.text)
    )
    marks = [cents[1] for text in texts for price in FORMS["price"].findall(text) if (cents := CENTS.search(price))]
    if marks:
        return max(".,", key=marks.count)
    with suppress(ValueError, UnknownLocaleError):
        # Templates say that they are English whatever they hold, so a language counts only for the comma.
        if numbers.get_decimal_symbol(Locale.parse(sample.pages[0].root.get("lang", "").replace("-", "_"))) == ",":
            return ","
    return ""
