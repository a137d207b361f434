"""Reads the text and the tags that need none of HTML's error handling, which is nearly all of a page.

It is several times as fast as lexbor's tokenizer, since it copies nothing that it can point to. Whatever it is not
sure of it leaves to that tokenizer, so the tree is the same.
"""

cimport cython
from libc.string cimport memcpy

from ccrawl_assets.extractors.native.text cimport *

from .lexbor cimport *
from .tags cimport KNOWN_IDS

from html.entities import html5

cdef extern from *:
    """
    static inline Py_ssize_t plain_run(const unsigned char *data, Py_ssize_t at, Py_ssize_t size, unsigned char end) {
    #if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
        typedef unsigned char bytes __attribute__((vector_size(16), aligned(1), may_alias));
        typedef unsigned long long halves __attribute__((vector_size(16)));
        for (; at + 16 <= size; at += 16) {
            bytes some = *(const bytes *)(data + at);
            halves stops = (halves)((some == end) | (some == '&') | (some == 13) | (some == 0));
            if (stops[0]) return at + __builtin_ctzll(stops[0]) / 8;
            if (stops[1]) return at + 8 + __builtin_ctzll(stops[1]) / 8;
        }
    #endif
        while (at < size && data[at] != end && data[at] != '&' && data[at] != 13 && data[at]) at++;
        return at;
    }
    """
    # Up to `end`, an ampersand, a carriage return or a zero.
    Py_ssize_t plain_run(const unsigned char* data, Py_ssize_t at, Py_ssize_t size, unsigned char end) noexcept

cdef enum:
    MOST_ATTRIBUTES = 32
    LONGEST_REFERENCE = 32
    SPARE_BYTES = 65536
    SLOT_BITS = 9
    # What a byte can be
    SPACE = 1
    IN_TAG_NAME = 2
    IN_ATTRIBUTE_NAME = 4
    CAPITAL = 8
    IN_BARE_VALUE = 16
    IN_REFERENCE = 32

LETTERS = bytes(range(65, 91)) + bytes(range(97, 123))
CLASSES_OF_BYTES = {
    SPACE: b" \t\n\r\f",
    IN_TAG_NAME: LETTERS + b"0123456789-:",
    IN_ATTRIBUTE_NAME: LETTERS + b"0123456789-:_.@",
    CAPITAL: LETTERS[:26],
    IN_BARE_VALUE: bytes(set(range(33, 256)) - set(b">&")),
    IN_REFERENCE: LETTERS + b"0123456789",
}
cdef unsigned char CLASSES[256]
CLASSES[:] = [sum([kind for kind, own in CLASSES_OF_BYTES.items() if byte in own]) for byte in bytes(range(256))]
cdef dict REFERENCES = {name[:-1].encode(): text.encode() for name, text in html5.items() if name.endswith(";")}


# What was last looked up under a name of up to eight bytes.
cdef struct Known:
    unsigned long long name
    size_t tag_id
    Text replacement


cdef Known TAGS[1 << SLOT_BITS]
cdef Known ENTITIES[1 << SLOT_BITS]


cdef inline Known* slot_for(Known* table, unsigned long long name) noexcept:
    return &table[name * 0x9E3779B97F4A7C15ULL >> 64 - SLOT_BITS]


cdef inline Py_ssize_t after(Text markup, Py_ssize_t at, unsigned char kind) noexcept:
    while CLASSES[byte_at(markup, at)] & kind:
        at += 1
    return at


@cython.final
cdef class PlainMarkup:
    def __cinit__(self, Arena arena):
        self.arena, self.resolved = arena, Buffer()

    cdef Py_ssize_t read(self, Text markup, Token* token) except -1:
        """One token from the start. Returns its size, or zero where it is not plain or not all there."""
        cdef Text text
        self.attributes = NULL
        if byte_at(markup, 0) == b"<":
            return self.read_tag(markup, token)
        cdef Py_ssize_t stop = self.read_text(markup, 0, b"<", &text)
        cdef unsigned char following = byte_at(markup, stop + 1 + (byte_at(markup, stop + 1) == b"/"))
        if stop < 0 or not (is_ascii_letter(following) or starts_with(part(markup, stop, markup.size), b"<!--")):
            return 0
        token.tag_id, token.text_start, token.text_end = TEXT_ID, text.data, text.data + text.size
        return stop

    cdef Py_ssize_t read_tag(self, Text markup, Token* token) except -1:
        cdef Attribute found[MOST_ATTRIBUTES + 1]
        cdef Py_ssize_t start = 1 + (byte_at(markup, 1) == b"/"), at = start, count = 0
        cdef unsigned long long name = 0
        while CLASSES[byte_at(markup, at)] & IN_TAG_NAME:
            name, at = name << 8 | markup.data[at] | 32, at + 1
        if not is_ascii_letter(byte_at(markup, start)) or CLASSES[byte_at(markup, at)] & IN_ATTRIBUTE_NAME:
            return 0
        cdef Known* known = slot_for(TAGS, name)
        if known.name == name and at - start <= 8:
            token.tag_id = known.tag_id
        else:
            token.tag_id = lexbor.tag_id_by_name(self.tag_names, <const char*>markup.data + start, at - start)
            if 0 < token.tag_id < KNOWN_IDS and at - start <= 8:  # the others are numbered anew for each page
                known.name, known.tag_id = name, token.tag_id
        token.type, at = END_TAG * (start == 2), after(markup, at, SPACE)
        while start == 1 and CLASSES[byte_at(markup, at)] & IN_ATTRIBUTE_NAME and count < MOST_ATTRIBUTES:
            at, count = self.read_attribute(markup, at, &found[count]), count + 1
        if start == 1 and byte_at(markup, at) == b"/":
            token.type, at = SELF_CLOSING, at + 1
        if byte_at(markup, at) != b">" or not token.tag_id:
            return 0
        if count:
            found[count].name = Text(NULL, 0)
            self.attributes = <Attribute*>self.kept(found, count * sizeof(Attribute) + sizeof(Text))
        return at + 1

    cdef Py_ssize_t read_attribute(self, Text markup, Py_ssize_t at, Attribute* attribute) except -1:
        """Returns where the next may start, or the end of the markup where it is not plain."""
        cdef Py_ssize_t start = at, index
        cdef unsigned char classes = 0, quote
        cdef unsigned char* lowered
        while CLASSES[byte_at(markup, at)] & IN_ATTRIBUTE_NAME:
            classes, at = classes | CLASSES[markup.data[at]], at + 1
        attribute.name, attribute.value = Text(markup.data + start, at - start), Text(markup.data, 0)
        if markup.data[start] | 32 == b"x" and contains(attribute.name, b":"):
            return markup.size  # in SVG and MathML, `xlink:href` is `href`
        if classes & CAPITAL:
            attribute.name.data = lowered = self.kept(attribute.name.data, attribute.name.size)
            for index in range(attribute.name.size):
                lowered[index] |= 32 if CLASSES[lowered[index]] & CAPITAL else 0
        at = after(markup, at, SPACE)
        if byte_at(markup, at) != b"=":
            return at
        start = after(markup, at + 1, SPACE)
        quote = byte_at(markup, start)
        if quote != b'"' and quote != b"'":
            at = after(markup, start, IN_BARE_VALUE)
            attribute.value = part(markup, start, at)
            return after(markup, at, SPACE)
        at = self.read_text(markup, start + 1, quote, &attribute.value)
        if at < 0:
            return markup.size
        if attribute.value.data == self.resolved.data:
            attribute.value.data = self.kept(attribute.value.data, attribute.value.size)
        return after(markup, at + 1, SPACE)

    cdef Py_ssize_t read_text(self, Text markup, Py_ssize_t at, unsigned char end, Text* text) except -2:
        """Up to `end`, whose place it returns; -1 where it is not plain. The text is valid until the next call."""
        cdef Py_ssize_t stop = plain_run(markup.data, at, markup.size, end)
        if byte_at(markup, stop) == end:
            text[0] = Text(markup.data + at, stop - at)
            return stop
        self.resolved.truncate(0)
        while True:
            self.resolved.add(part(markup, at, stop))
            if byte_at(markup, stop) == end:
                text[0] = self.resolved.text()
                return stop
            if byte_at(markup, stop) == b"\r":
                self.resolved.write(b"\n")
                at = stop + 1 + (byte_at(markup, stop + 1) == b"\n")
            elif byte_at(markup, stop) != b"&":
                return -1
            elif not (at := add_reference(self.resolved, markup, stop + 1, end != b"<")):
                return -1
            stop = plain_run(markup.data, at, markup.size, end)

    cdef unsigned char* kept(self, const void* content, Py_ssize_t size) except NULL:
        return <unsigned char*>memcpy(self.room(size), content, size)

    cdef void* room(self, Py_ssize_t size) except NULL:
        """It lasts as long as the page."""
        size = size + 7 & ~7
        if self.spare.count + size >= self.spare.room:
            self.spare = self.arena.empty(SPARE_BYTES + size, 1)
        self.spare.count += size
        return self.spare.items + self.spare.count - size


cdef Py_ssize_t add_reference(Buffer out, Text markup, Py_ssize_t start, bint in_attribute) except -1:
    """Of the one after an ampersand. Returns where it ends, or zero where it is not plain."""
    cdef Py_ssize_t at = start
    cdef unsigned long long name = 0
    if byte_at(markup, at) == b"#":
        return add_number(out, markup, at + 1)
    while CLASSES[byte_at(markup, at)] & IN_REFERENCE and at - start < LONGEST_REFERENCE:
        name, at = name << 8 | markup.data[at], at + 1
    if at == start or (in_attribute and byte_at(markup, at) == b"="):  # as in the query of a URL
        out.write(b"&")
        return start
    if byte_at(markup, at) != b";" or at - start > 8:
        return 0
    cdef Known* known = slot_for(ENTITIES, name)
    if known.name != name:
        if (replacement := REFERENCES.get(markup.data[start:at])) is None:
            return 0
        known.name, known.replacement = name, borrowed(replacement)
    out.add(known.replacement)
    return at + 1


cdef Py_ssize_t add_number(Buffer out, Text markup, Py_ssize_t at) except -1:
    cdef unsigned int code = 0, base = 16 if byte_at(markup, at) | 32 == b"x" else 10, digit
    at += base == 16
    while code < 0x110000:
        digit = byte_at(markup, at)
        digit = digit - 48 if is_ascii_digit(digit) else (digit | 32) - 87 if is_ascii_letter(digit) else base
        if digit >= base:
            break
        code, at = code * base + digit, at + 1
    cdef bint is_itself = 32 <= code < 127 or code == 10 or 160 <= code < 0xD800 or 0xE000 <= code < 0x110000
    if byte_at(markup, at) != b";" or not is_itself:
        return 0
    cdef unsigned char encoded[4]
    out.add(Text(&encoded[0], write_char(code, encoded)))
    return at + 1
