"""Language identification on the translated messages in gettext catalogs, such as those in /usr/share/locale."""

import gettext
import random
import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ccrawl_assets.steps.language import identify
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.language_codes import cld2_codes, parse_codes

SAMPLES, SIZES = 50, (100, 1000)
NOT_PROSE = re.compile(r"[%<>=_/\\{]|--")

counts: Counter[tuple[int, str]] = Counter()
languages = []
for folder in sorted(Path(sys.argv[1]).glob("[a-z][a-z]")):
    messages = set()
    for path in folder.glob("LC_MESSAGES/[!i]*.mo"):
        with path.open("rb") as file, suppress(ValueError, IndexError):
            catalog = gettext.GNUTranslations(file)._catalog
            messages |= {
                text
                for key, text in catalog.items()
                if key and text != key and len(text) > 30 and not NOT_PROSE.search(text)
            }
    with suppress(UsageError):
        if len(messages) >= 300 and (code := parse_codes(folder.name, cld2_codes().values(), "CLD2")[0]):
            languages.append(code)
            for size in SIZES:
                for seed in range(SAMPLES):
                    found, confidence = identify(" ".join(random.Random(seed).sample(sorted(messages), 40))[:size])
                    right, sure = found == code, confidence >= 0.8
                    counts.update(
                        {
                            (size, "all"): 1,
                            (size, "right"): right,
                            (size, "sure"): sure,
                            (size, "sure and right"): sure and right,
                        }
                    )
print(len(languages), "languages:", *languages)
for size in SIZES:
    right, sure, both = (counts[size, name] for name in ("right", "sure", "sure and right"))
    print(
        f"{size} characters: {right / counts[size, 'all']:.1%} right; {sure / counts[size, 'all']:.1%} "
        f"reach 0.8, and {both / sure:.1%} of those are right"
    )
