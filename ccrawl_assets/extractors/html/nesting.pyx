"""Follows which elements are open, closely enough to bound the depth that the parser sees."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .names cimport name_hash

from ccrawl_assets.errors import PageRefused

cdef enum:
    WRAPPER_DEPTH = 256  # deeper wrappers are left out, their content kept
    STRUCTURE_DEPTH = 320  # the same for lists, tables, links and the rest
    NESTING_LIMIT = 100000
    INLINE_SEARCH = 32  # how far up an inline end tag looks for its start

MAX_NESTING = NESTING_LIMIT

TAGS = NameTable({
    UNCOUNTED: "area base basefont br col embed frame hr img input keygen link meta param source track wbr "
               "html head body p li dd dt option optgroup rt rp tr td th tbody thead tfoot caption colgroup",
    BLOCK: "address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer form "
           "h1 h2 h3 h4 h5 h6 header main menu nav ol pre section summary table ul select button svg math",
    WRAPPER: "article center div section",
    UNSEEN_TEXT: "script style iframe noembed",
    RAW_TEXT: "title textarea xmp noframes",
    FOREIGN: "svg math",
    TABLE_PART: "tr td th",
    MEANINGFUL: "a b strong i em code sub sup template noscript",
    DRAWING: "path circle rect line polygon polyline ellipse stop use",
    DOCUMENT: "html body",
    FORMATTING: "b big code em font i nobr s small strike strong tt u",
    METADATA: "meta link",
    PLAIN_BLOCK: "article aside div figure footer header li main nav ol section ul",
    KEEPS_SPACE: "pre code listing select",
})
cdef unsigned int TABLE = name_hash("table"), ITEM = name_hash("li"), LIST = name_hash("ul")


@cython.final
cdef class Nesting:
    def __cinit__(self, Py_ssize_t page_chars):
        self.stack = <Open*>PyMem_Malloc(sizeof(Open) * (min(page_chars // 3, NESTING_LIMIT) + 1))
        if not self.stack:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.stack)

    cdef bint open(self, unsigned int name, unsigned int flags, bint may_hide, bint self_closing) except -1:
        """Opens an element and tells whether its tags are written."""
        if flags & TABLE_PART and self.open_counts[TABLE % COUNT_SLOTS]:
            while self.depth and self.stack[self.depth - 1].name != TABLE:
                self.pop()
        if flags & UNCOUNTED or (self_closing and (self.foreign or flags & FOREIGN)):
            return True
        if self.depth >= NESTING_LIMIT:
            raise PageRefused("too_deep", f"The page nests elements more than {MAX_NESTING:,} deep.")
        cdef bint is_plain = flags & WRAPPER or not flags & ~(FORMATTING | KEEPS_SPACE)
        cdef bint wrapper = is_plain and not (may_hide or self.foreign)
        cdef bint written = self.written_depth < (WRAPPER_DEPTH if wrapper else STRUCTURE_DEPTH)
        self.stack[self.depth] = Open(name, flags, written, may_hide)
        self.depth += 1
        self.written_depth += written
        self.foreign += flags & FOREIGN != 0
        self.keeping_space += flags & KEEPS_SPACE != 0
        self.open_counts[name % COUNT_SLOTS] += 1
        return written

    cdef void pop(self) noexcept:
        self.depth -= 1
        cdef Open* element = &self.stack[self.depth]
        self.written_depth -= element.written
        self.foreign -= element.flags & FOREIGN != 0
        self.keeping_space -= element.flags & KEEPS_SPACE != 0
        self.open_counts[element.name % COUNT_SLOTS] -= 1

    cdef bint close(self, unsigned int name, unsigned int flags) noexcept:
        """Closes an element and tells whether its end tag is written."""
        if not self.open_counts[name % COUNT_SLOTS]:
            return True
        cdef Py_ssize_t index = self.depth - 1
        while index >= 0 and self.stack[index].name != name:
            if not flags & BLOCK and (self.stack[index].flags & BLOCK or self.depth - index > INLINE_SEARCH):
                return True
            index -= 1
        if index < 0:
            return True
        while self.depth > index:
            self.pop()
        return self.stack[index].written

    cdef bint ends_visible_block(self, unsigned int name, unsigned int flags) noexcept:
        """Whether this end tag is sure to."""
        if not (flags & PLAIN_BLOCK and self.depth) or self.stack[self.depth - 1].may_hide:
            return False
        return self.stack[self.depth - 1].name == name or (name == ITEM and self.stack[self.depth - 1].name == LIST)
