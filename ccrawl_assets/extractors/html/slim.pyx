"""Shrinks a page before it is parsed.

Scripts, styles, comments and attributes are most of a page's bytes, and skipping them is cheaper than parsing
them. The HTML5 algorithm is also quadratic in nesting depth, which this pass bounds.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .attributes cimport *
from .names cimport *
from .nesting cimport *

from collections import namedtuple

cdef enum:
    MAX_UNCLOSED_FORMATTING = 8  # with attributes
    MAX_DESCRIPTION_CHARS = 600

cdef unsigned int SCRIPT = name_hash("script"), TITLE = name_hash("title")
cdef unsigned int PLAINTEXT = name_hash("plaintext"), BASE = name_hash("base"), ANNOTATION = name_hash("annotation-xml")

# `title` and `terms` are pieces of the page's source: the second is the tags that may state terms of use.
Slimmed = namedtuple("Slimmed", "markup attributes title terms base description declared_kind")


cdef inline bint is_space(Py_UCS4 char) noexcept:
    return char in " \n\t\r\f"


ctypedef fused Unit:
    unsigned char
    unsigned short
    unsigned int


cdef inline bint narrow(const Unit* units, Py_ssize_t count, unsigned char* out) noexcept:
    # Without a branch in the loop, the compiler copies many characters at a time.
    cdef Unit seen = 0
    cdef Py_ssize_t index
    for index in range(count):
        seen |= units[index]
        out[index] = <unsigned char>units[index]
    return seen < 128


cdef inline bint copy_ascii(int kind, void* data, Py_ssize_t start, Py_ssize_t stop, unsigned char* out) noexcept:
    """Tells whether the slice was all ASCII; if not, what it wrote is of no use."""
    if kind == 1:
        return narrow(<const unsigned char*>data + start, stop - start, out)
    if kind == 2:
        return narrow(<const unsigned short*>data + start, stop - start, out)
    return narrow(<const unsigned int*>data + start, stop - start, out)


@cython.final
cdef class Slimmer:
    cdef str html, title, base, description, declared_kind
    cdef list terms
    cdef Attributes attributes
    cdef Nesting nesting
    cdef dict formatting_numbers
    cdef Py_ssize_t end, size, unclosed_formatting
    cdef int kind
    cdef void* data
    cdef unsigned char* out
    cdef bint self_closing, at_block_edge  # of the tag just read

    def __cinit__(self, str html not None):
        self.html, self.end, self.terms = html, len(html), []
        self.description = self.declared_kind = ""
        self.attributes, self.nesting, self.formatting_numbers = Attributes(html), Nesting(self.end), {}
        self.kind, self.data = PyUnicode_KIND(html), PyUnicode_DATA(html)
        # A character takes at most four bytes, and no tag is replaced by one four times as long.
        self.out = <unsigned char*>PyMem_Malloc(4 * self.end + 64)
        if not self.out:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.out)

    cdef inline Py_UCS4 at(self, Py_ssize_t index) noexcept:
        return PyUnicode_READ(self.kind, self.data, index) if index < self.end else 0

    cdef inline Py_ssize_t find(self, Py_UCS4 char, Py_ssize_t start) noexcept:
        cdef Py_ssize_t found = PyUnicode_FindChar(self.html, char, start, self.end, 1)
        return found if found >= 0 else self.end

    cdef bint reads(self, Py_ssize_t index, const char* word) noexcept:
        """Whether the lower-case `word` stands at `index`, in any letter case."""
        while word[0]:
            if <unsigned int>self.at(index) | 32u != <unsigned int>word[0]:
                return False
            index += 1
            word += 1
        return True

    cdef void write(self, const char* text) noexcept:
        while text[0]:
            self.out[self.size] = text[0]
            self.size += 1
            text += 1

    cdef void copy(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """Appends a slice of the page as UTF-8."""
        cdef unsigned char* out = self.out + self.size
        cdef int kind = self.kind
        cdef void* data = self.data
        cdef unsigned int code
        cdef Py_ssize_t index
        stop = min(stop, self.end)
        if stop - start > 12 and copy_ascii(kind, data, start, stop, out):
            self.size += stop - start
            return
        for index in range(start, stop):
            code = PyUnicode_READ(kind, data, index)
            if code < 0x80:
                out[0] = code
                out += 1
            elif code < 0x800:
                out[0], out[1] = 0xC0 | code >> 6, 0x80 | code & 63
                out += 2
            elif code >= 0x10000:
                out[0], out[1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
                out[2], out[3] = 0x80 | code >> 6 & 63, 0x80 | code & 63
                out += 4
            elif not 0xD800 <= code <= 0xDFFF:
                out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
                out += 3
        self.size = out - self.out

    cdef int run(self) except -1:
        cdef Py_ssize_t index = 0, bracket
        cdef Py_UCS4 after
        while index < self.end:
            if self.at_block_edge:
                index = self.after_indent(index)
            bracket = index if self.at(index) == "<" else self.find("<", index)
            self.copy(index, bracket)
            if bracket == self.end:
                break
            after = self.at(bracket + 1)
            if is_ascii_letter(after):
                index = self.start_tag(bracket)
            elif after == "/" and is_ascii_letter(self.at(bracket + 2)):
                index = self.end_tag(bracket)
            elif self.reads(bracket + 1, b"!--"):
                index = self.comment_end(bracket + 4, False)
            elif after in "!?/":
                index = self.find(">", bracket) + 1
                if self.reads(bracket + 1, b"!doctype"):
                    self.copy(bracket, index)
            else:
                # Escaped, or it could join the text after a removed tag and start a new one.
                self.write(b"&lt;")
                index = bracket + 1
        return 0

    cdef Py_ssize_t after_indent(self, Py_ssize_t start) noexcept:
        """Passes the line end and indent between two tags, which would be two in five of the parser's nodes."""
        cdef Py_ssize_t index = start
        self.at_block_edge = False
        if self.nesting.keeping_space or self.at(index) not in "\r\n":
            return start
        while is_space(self.at(index)):
            index += 1
        return index if self.at(index) == "<" else start

    cdef Py_ssize_t comment_end(self, Py_ssize_t start, bint in_script) noexcept:
        cdef Py_ssize_t index = self.find(">", start)
        while index < self.end and not self.reads(index - 2, b"--"):
            if not in_script and index - 3 >= start and self.reads(index - 3, b"--!"):
                break
            index = self.find(">", index + 1)
        return index + 1

    cdef inline Py_ssize_t tag_name(self, Py_ssize_t index, unsigned int* name) noexcept:
        cdef Py_UCS4 char = self.at(index)
        name[0] = HASH_START
        while index < self.end and not is_space(char) and char not in "/>":
            name[0] = hash_step(name[0], char)
            index += 1
            char = self.at(index)
        return index

    cdef Py_ssize_t read_attributes(self, Py_ssize_t index) except -1:
        """Returns the index after the tag."""
        cdef Py_ssize_t start, value, stop
        cdef unsigned int name
        cdef Py_UCS4 char
        self.self_closing = False
        self.attributes.forget_tag()
        while index < self.end:
            char = self.at(index)
            if char == ">":
                return index + 1
            self.self_closing = char == "/"
            if char == "/" or is_space(char):
                index += 1
                continue
            start, name = index, HASH_START
            while index == start or (index < self.end and not is_space(char) and char not in "/>="):
                name = hash_step(name, char)
                index += 1
                char = self.at(index)
            value = stop = index
            while is_space(self.at(index)):
                index += 1
            if self.at(index) == "=":
                value = index + 1
                while is_space(self.at(value)):
                    value += 1
                index = stop = self.value_end(value)
                if self.at(value) in "\"'":
                    value, stop = value + 1, stop - 1
            self.attributes.add(name, value, stop)
        return self.end + 1

    cdef str attribute(self, str name):
        return self.attributes.get(&self.attributes.reading, name)

    cdef inline Py_ssize_t value_end(self, Py_ssize_t index) noexcept:
        cdef Py_UCS4 char = self.at(index)
        if char in "\"'":
            return self.find(char, index + 1) + 1
        while index < self.end and not is_space(char) and char != ">":
            index += 1
            char = self.at(index)
        return index

    cdef int write_number(self, unsigned int flags, Py_ssize_t start, Py_ssize_t stop) except -1:
        """Gives the tag at `start` the number under which its attributes are kept."""
        cdef int number = self.attributes.keep_tag(), power = 1
        if not number:
            return 0
        if flags & FORMATTING:
            # The parser reopens unclosed ones in every later paragraph, and stops at three only if they are equal.
            self.unclosed_formatting += 1
            if self.unclosed_formatting > MAX_UNCLOSED_FORMATTING and not flags & KEEPS_SPACE:
                return 0
            number = self.formatting_numbers.setdefault(self.html[start:stop], number)
        self.write(b' id="\x01')
        while power <= number // 10:
            power *= 10
        while power:
            self.out[self.size] = 48 + number // power % 10
            self.size += 1
            power //= 10
        self.write(b'"')
        return 0

    cdef int note_declarations(self, unsigned int name, bint is_meta, Py_ssize_t start, Py_ssize_t stop) except -1:
        """What the tag just read says about the whole page."""
        cdef unsigned int says = self.attributes.reading.flags
        if says & STATES_TERMS:
            self.terms.append(self.html[start:stop])
        if is_meta and says & DESCRIBES and len(self.description) < MAX_DESCRIPTION_CHARS:
            self.description += " " + self.attribute("content")
        if is_meta and says & NAMES_TYPE and "og:type" in self.html[start:stop]:
            self.declared_kind = self.attribute("content").lower()
        if name == BASE and says & HAS_HREF and self.base is None:
            self.base = self.attribute("href")
        return 0

    cdef Py_ssize_t start_tag(self, Py_ssize_t bracket) except -1:
        cdef Py_ssize_t before = self.size
        cdef unsigned int name
        cdef Py_ssize_t name_end = self.tag_name(bracket + 1, &name), index = self.read_attributes(name_end)
        cdef unsigned int flags = TAGS.get(name)
        cdef Tag* tag = &self.attributes.reading
        if index > self.end:
            return index
        if flags & DRAWING and self.nesting.foreign and not self.attribute("data-c"):  # MathJax names its glyphs so
            if self.self_closing:
                return index
            if self.reads(index, b"</") and self.names(index + 2, name):
                return self.find(">", index) + 1
        self.note_declarations(name, flags & METADATA != 0, bracket, index)
        if flags & METADATA:
            return index
        self.copy(bracket, name_end)
        self.write_number(flags, bracket, index)
        if name == ANNOTATION and "html" in self.attribute("encoding").lower():
            self.write(b" encoding=text/html")  # which decides how its content is parsed
        self.write(b" />" if self.self_closing else b">")
        if flags & (UNSEEN_TEXT | RAW_TEXT):
            return self.raw_text(name, flags, index, before)
        if name == PLAINTEXT:
            self.copy(index, self.end)
            return self.end
        if not self.nesting.open(name, flags, tag.flags & MAY_HIDE != 0, self.self_closing):
            self.leave_out(flags, before)
        self.at_block_edge = flags & PLAIN_BLOCK and not tag.flags & MAY_HIDE  # a style may keep white space
        return index

    cdef Py_ssize_t raw_text(
        self, unsigned int name, unsigned int flags, Py_ssize_t start, Py_ssize_t before
    ) except -1:
        """Passes an element whose content is not markup."""
        # XHTML closes these in the start tag, where an HTML parser would swallow the rest of the page.
        if self.self_closing:
            self.size = before
            return start
        cdef Py_ssize_t stop = self.raw_text_end(name, start)
        cdef unsigned int end_name
        cdef bint is_formula = name == SCRIPT and self.attribute("type").lower().startswith("math/")
        cdef Py_ssize_t after = self.read_attributes(self.tag_name(stop + 2, &end_name))
        if name == TITLE and self.title is None and not self.nesting.foreign:
            self.title = self.html[start:stop]
        if (flags & RAW_TEXT and name != TITLE) or is_formula:
            self.copy(start, after)
        else:
            self.size = before
        return after

    cdef Py_ssize_t raw_text_end(self, unsigned int name, Py_ssize_t index) noexcept:
        # In a script, "<!-- <script>" makes the next "</script>" part of the text.
        cdef Py_ssize_t comment_end = 0
        cdef bint inner_script = False
        while True:
            index = self.find("<", index)
            if index == self.end:
                return index
            if self.at(index + 1) == "/":
                if self.names(index + 2, name):
                    if not (inner_script and index < comment_end):
                        return index
                    inner_script = False
            elif name == SCRIPT:
                if index >= comment_end and self.reads(index + 1, b"!--"):
                    comment_end, inner_script = self.comment_end(index + 4, True), False
                elif index < comment_end and self.names(index + 1, SCRIPT):
                    inner_script = True
            index += 1

    cdef bint names(self, Py_ssize_t index, unsigned int name) noexcept:
        cdef unsigned int found = HASH_START
        while is_ascii_letter(self.at(index)):
            found = hash_step(found, self.at(index))
            index += 1
        return found == name and (is_space(self.at(index)) or self.at(index) in "/>")

    cdef Py_ssize_t end_tag(self, Py_ssize_t bracket) except -1:
        cdef Py_ssize_t before = self.size
        cdef unsigned int name
        cdef Py_ssize_t name_end = self.tag_name(bracket + 2, &name)
        cdef Py_ssize_t index = self.read_attributes(name_end)
        cdef unsigned int flags = TAGS.get(name)
        if flags & DOCUMENT:
            return index  # browsers read on after these, and lxml does not
        self.unclosed_formatting -= flags & FORMATTING and self.unclosed_formatting > 0
        self.at_block_edge = self.nesting.ends_visible_block(name, flags)
        if self.nesting.close(name, flags):
            self.copy(bracket, name_end)
            self.write(b">")
        else:
            self.leave_out(flags, before)
        return index

    cdef void leave_out(self, unsigned int flags, Py_ssize_t before) noexcept:
        self.size = before
        if flags & BLOCK:
            self.write(b"<p></p>")


def slim(str html not None):
    cdef Slimmer slimmer = Slimmer(html)
    slimmer.run()
    return Slimmed(
        markup=slimmer.out[:slimmer.size],
        attributes=slimmer.attributes,
        title=slimmer.title or "",
        terms="".join(slimmer.terms),
        base=slimmer.base or "",
        description=slimmer.description,
        declared_kind=slimmer.declared_kind,
    )
