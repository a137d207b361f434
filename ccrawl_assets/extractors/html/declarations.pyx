"""What a page says about itself, wherever in the document it says it."""

from ccrawl_assets.extractors.native.memory cimport collapse
from ccrawl_assets.extractors.native.names cimport NameTable
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport *
from .lexbor cimport *
from .tags cimport *

from ccrawl_assets.extractors.html.parser import parse

cdef enum:
    MAX_TITLE_CHARS = 1000
    MAX_DESCRIPTION_CHARS = 600
    MAX_LANGUAGE_CHARS = 20
    OF_LINK = 1
    OF_ANCHOR = 2

# A page has dozens of <meta> and <link> tags. Only those with one of these words in their name are read.
cdef NameTable WORTH_READING = NameTable({
    1: "robots ccbot tdm license licence rights description type title headline site application canonical url "
       "author creator byl byline date time published publish pubdate publishdate datepublished datecreated created "
       "issued rating"
})
# Other relations, such as `author`, give an address where a <meta> tag of that name gives a text.
cdef NameTable RELATIONS = NameTable({OF_LINK: "canonical license licence rights", OF_ANCHOR: "license licence"})


cdef class Declarations:
    """`named` holds the lower-case name and the value of <meta> tags, and the `rel` and address of links."""

    cdef readonly str title, base, language
    cdef readonly list named, linked_data
    cdef readonly dict first  # the first value of each name

    def __init__(self, Dom dom not None):
        self.named, self.linked_data, self.language = [], [], ""
        self.read(dom, True)
        self.first = {name: value for name, value in self.named[::-1] if value}
        self.title = collapse((self.title or "")[:MAX_TITLE_CHARS]).strip()
        self.base = self.base or ""

    cdef int read(self, Dom dom, bint with_fallbacks) except -1:
        cdef DomNode* node = dom.document
        cdef Tag tag
        while node:
            tag = facts_of(node.tag_id).tag
            if tag == TAG_META:
                self.add_named(node, b"name", b"content")
                self.add_named(node, b"property", b"content")
                self.add_named(node, b"http-equiv", b"content")
                self.add_named(node, b"itemprop", b"content")
            elif tag == TAG_SCRIPT and contains(attribute(node, b"type"), b"ld+json"):
                self.linked_data.append(decoded(content_of(node)))
            elif tag == TAG_LINK or (tag == TAG_A and has_attribute(node, b"rel")):
                if RELATIONS.of_words(attribute(node, b"rel")) & (OF_LINK if tag == TAG_LINK else OF_ANCHOR):
                    self.add_named(node, b"rel", b"href")
            elif facts_of(node.tag_id).traits & WHOLE_PAGE and not self.language:
                self.language = decoded(part(attribute(node, b"lang"), 0, MAX_LANGUAGE_CHARS))
            elif tag == TAG_TITLE and self.title is None:
                self.title = decoded(content_of(node))
            elif tag == TAG_BASE and self.base is None and has_attribute(node, b"href"):
                self.base = decoded(attribute(node, b"href"))
            elif tag == TAG_NOSCRIPT and with_fallbacks:
                self.read_fallback(content_of(node))
            node = following(node, dom.document, tag != TAG_SVG)
        return 0

    cdef int add_named(self, DomNode* element, const char* naming, const char* holding) except -1:
        cdef Text name = attribute(element, naming)
        if name.size and WORTH_READING.of_words(name):
            self.named.append((decoded(name).strip().lower(), decoded(attribute(element, holding))))
        return 0

    cdef int read_fallback(self, Text markup) except -1:
        """Robots run no scripts, so what <noscript> says to them counts."""
        if contains(markup, b"<meta") or contains(markup, b"<META") or contains(markup, b"license"):
            self.read(parse(markup.data[:markup.size], False), False)
        return 0

    @property
    def description(self):
        return " ".join([value for name, value in self.named if "description" in name])[:MAX_DESCRIPTION_CHARS]

    @property
    def open_graph_type(self):
        return self.first.get("og:type", "").lower()

    @property
    def shared_title(self):
        """For social media, and most often without the site's name."""
        return (self.first.get("og:title") or self.first.get("twitter:title") or "")[:MAX_TITLE_CHARS]

    @property
    def site_name(self):
        return (self.first.get("og:site_name") or self.first.get("application-name") or "")[:MAX_TITLE_CHARS]
