"""The attributes that extraction reads, kept as places in the page.

Carrying them through the parser would cost nearly as much as the rest of parsing, and most are never asked for.
So a tag takes only a number with it, and a value is decoded when something wants it.
"""

cimport cython
from cpython.mem cimport PyMem_Free

from .memory cimport make_room
from .names cimport *

import html
import re
from html.entities import html5

READ_NAMES = (
    "class id href src srcset alt title role hidden aria-hidden aria-controls aria-labelledby itemprop open "
    "colspan rowspan start reversed value type checked width height lang data-lang data-language data-line "
    "data-line-number data-src data-lazy-src data-original data-lazy data-srcset data-lazy-srcset data-state "
    "display mode encoding alttext mathvariant close separators linethickness data-latex data-tex data-math "
    "data-formula data-mathml data-mml-node data-c aria-label content data-actualsrc data-lazyload file "
    "data-enlighter-language data-tagsearch-lang data-syntaxhighlighter-params"
)

cdef enum:
    READ = 1 << 16
    STYLE = 1 << 17
    NAMING = 1 << 18

cdef NameTable NAMES = NameTable({
    READ: READ_NAMES,
    HAS_CLASS: "class",
    HAS_NAMES: "id role itemprop aria-hidden",
    HAS_ROLE: "role",
    MAY_HIDE: "hidden",
    HAS_HREF: "href",
    STYLE: "style",
    NAMING: "name http-equiv property rel",
})
cdef NameTable STYLE_WORDS = NameTable({READ | MAY_HIDE: "none hidden pre", READ | MAY_RESTYLE: "display weight"})
cdef NameTable NAMING_WORDS = NameTable({
    STATES_TERMS: "robots ccbot tdm license licence rights", DESCRIBES: "description", NAMES_TYPE: "type",
})
cdef dict SPELLINGS = {name_hash(name): name for name in f"{READ_NAMES} style".split()}

NUMBERED = re.compile(f' id="{chr(NUMBER_MARK)}([0-9]{{1,9}})"')
# Unlike in text, the `&copy` of `?a&copy=1` and `&copyright` is no reference.
REFERENCE = re.compile(r"&(?:#[0-9]{1,20};?|#[xX][0-9a-fA-F]{1,20};?|[a-zA-Z0-9]++(?:;|(?!=)))")
NO_CHARACTER = re.compile("[\x00\ud800-\udfff]")


@cython.final
cdef class Attributes:
    """Tags are numbered from 1. Tag 0 has no attributes."""

    def __cinit__(self, str page not None):
        self.page = page
        make_room(<void**>&self.tags, &self.tag_room, 1, sizeof(Tag))
        self.tags[0], self.tag_count = self.reading, 1

    def __dealloc__(self):
        PyMem_Free(self.spans)
        PyMem_Free(self.tags)

    cdef int add(self, unsigned int name, Py_ssize_t start, Py_ssize_t end) except -1:
        """Offers an attribute of the tag being read."""
        cdef unsigned int flags = NAMES.get(name)
        if flags & (STYLE | NAMING):
            flags = (STYLE_WORDS if flags & STYLE else NAMING_WORDS).of_words(self.page, start, end)
        if flags & HAS_CLASS and not self.reading.flags & HAS_CLASS:
            self.reading.class_start, self.reading.class_end = start, end
        self.reading.flags |= flags
        if flags & READ:
            make_room(<void**>&self.spans, &self.span_room, self.reading.end + 1, sizeof(Attribute))
            self.spans[self.reading.end] = Attribute(name, start, end)
            self.reading.end += 1
        return 0

    cdef int keep_tag(self) except -1:
        """The number of the tag being read."""
        if self.reading.first == self.reading.end:
            return 0
        make_room(<void**>&self.tags, &self.tag_room, self.tag_count + 1, sizeof(Tag))
        self.tags[self.tag_count] = self.reading
        self.tag_count += 1
        return self.tag_count - 1

    cdef void forget_tag(self) noexcept:
        """Makes ready for the next tag."""
        cdef int used = self.tags[self.tag_count - 1].end
        self.reading = Tag(used, used, 0, 0, 0)

    cdef Attribute* find(self, Tag* tag, str name) noexcept:
        cdef unsigned int wanted = name_hash(name)
        cdef int index
        for index in range(tag.first, tag.end):
            if self.spans[index].name == wanted:
                return &self.spans[index]
        return NULL

    cdef str get(self, Tag* tag, str name):
        cdef Attribute* span = self.find(tag, name)
        return self.value(span) if span else ""

    cdef str value(self, Attribute* span):
        cdef str text = self.page[span.start:span.end]
        cdef Py_UCS4 char
        for char in text:
            if char == "&" or char == 0 or 0xD800 <= char <= 0xDFFF:
                return REFERENCE.sub(referenced, NO_CHARACTER.sub("\ufffd", text))
        return text

    def values(self, str name not None):
        """Of every tag that has this attribute."""
        cdef unsigned int wanted = name_hash(name)
        cdef int index, count = self.tags[self.tag_count - 1].end
        return [self.value(&self.spans[index]) for index in range(count) if self.spans[index].name == wanted]

    def restore(self, str markup not None):
        """The markup with each tag's attributes in place of its number."""
        return NUMBERED.sub(self.written_out, markup)

    def written_out(self, numbered):
        cdef Py_ssize_t number = int(numbered[1]), index
        cdef Tag* tag = &self.tags[number if number < self.tag_count else 0]
        return "".join([
            f' {SPELLINGS[self.spans[index].name]}="{html.escape(self.value(&self.spans[index]))}"'
            for index in range(tag.first, tag.end)
        ])


def referenced(found):
    reference = found[0]
    return html.unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)
