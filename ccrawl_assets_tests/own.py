"""Plug-ins as a user would write them. Tests copy this file to their folder as `own.py`."""

import os
import re

import pyarrow as pa


class Shout:
    """The page's words in <b>capitals</b> | [loudly](https://a.example).

    This line stays off the card.
    """

    name, version = "shout", "1"

    def extract(self, page):
        print("plug-ins may print")
        return re.sub("<[^>]*>", " ", page.html).upper().strip() or None


class Linked:
    name, version = "linked", "1"

    def extract(self, page):
        return 'See [the *docs*](/a_(b) "T") ![logo](l.png) [![badge](b.svg)](/c) `[kept](x)` \\[not](y)'


class Score:
    """Scores by length."""

    name, version = "score", "2"

    def __init__(self):
        self.columns = {"score": pa.float32(), "tags": pa.list_(pa.string())}
        with open(os.environ.get("MADE_LOG", os.devnull), "a") as log:
            print(os.getpid(), file=log)

    def apply(self, documents):
        for document in documents:
            document.columns |= {"score": len(documents), "tags": [document.columns["language"]]}
            if document.url.endswith("-1"):
                document.drop("not_wanted")


class Translate:
    name, version = "translate", 1

    def apply(self, documents):
        for document in documents:
            document.markdown = "Der Hafen liegt am frühen Morgen ganz still, und die Boote warten auf die Flut."


class Careless:
    """It changes the whole batch before it goes wrong on one document."""

    name, version = "careless", "1"

    def __init__(self):
        self.columns = {"count": pa.int8()}

    def apply(self, documents):
        for document in documents:
            document.markdown += "!"
        for document in documents:
            exec(document.columns["title"].removeprefix("Note "))


score = Score
shout = Shout()
