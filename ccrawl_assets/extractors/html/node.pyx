"""The tree that the renderer and sift work on."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .names cimport PyUnicode_FromKindAndData

cdef list NO_CHILDREN = []


@cython.final
@cython.no_gc
@cython.freelist(4096)
cdef class Node:
    """An element or a text. `chars` counts the characters below it that are not white space."""

    cdef void adopt(self, Node child):
        if self.children is NO_CHILDREN:
            self.children = []
        self.children.append(child)
        self.chars += child.chars
        self.link_chars += child.chars if child.kind == LINK else child.link_chars
        self.kinds_below |= child.kinds_below | 1u << child.kind

    cpdef str get(self, str name):
        """An attribute's value, or an empty string."""
        if self.given is not None and name in self.given:
            return self.given[name] or ""
        return self.attributes.get(&self.attrs, name) if self.attrs.end else ""

    cpdef bint has(self, str name):
        if self.given is not None and name in self.given:
            return True
        return self.attrs.end > 0 and self.attributes.find(&self.attrs, name) != NULL

    def set(self, str name, str value):
        self.given = (self.given or {}) | {name: value}

    def holds(self, *kinds):
        cdef int kind
        for kind in kinds:
            if self.kinds_below & 1u << kind:
                return True
        return False

    def plain_text(self):
        """All the text below, on one line."""
        cdef list parts = []
        self.collect_text(parts)
        return collapse("".join(parts)).strip()

    cdef void collect_text(self, list parts):
        parts.append(" " + self.text if self.kind >= BREAK else self.text)
        for child in self.children:
            (<Node>child).collect_text(parts)


cdef Node new_node(int kind, str tag):
    cdef Node node = Node.__new__(Node)
    node.kind, node.tag, node.children, node.text = kind, tag, NO_CHILDREN, ""
    return node


cdef int count_visible(str text) noexcept:
    cdef int count = 0
    cdef Py_UCS4 char
    for char in text:
        count += char > 32 and char != 0xA0
    return count


cpdef Node leaf(int kind, str text, dict given=None):
    cdef Node node = new_node(kind, "")
    node.text, node.chars, node.given = text, count_visible(text), given
    return node


cpdef Node branch(int kind, list children, Node like):
    """With the tag and attributes of `like`."""
    cdef Node node = new_node(kind, like.tag), child
    node.attributes, node.attrs = like.attributes, like.attrs
    for child in children:
        node.adopt(child)
    return node


cdef inline bint is_plain(unsigned int code) noexcept:
    return code - 33u < 94u or (0xAE <= code < 0x1680) or (0x2010 <= code < 0x2028) or (0x3001 <= code < 0xFEFF)


cdef bint is_collapsed(str text) noexcept:
    cdef Py_UCS4 char, previous = 0
    for char in text:
        if not is_plain(char) and (char != " " or previous == " "):
            return False
        previous = char
    return True


cpdef str collapse(str text):
    """Each run of white space as one space, without control characters, soft hyphens or byte order marks."""
    if is_collapsed(text):
        return text
    cdef Py_UCS4* out = <Py_UCS4*>PyMem_Malloc(4 * len(text) + 4)
    if not out:
        raise MemoryError
    cdef Py_ssize_t size = 0
    cdef bint spaced = False
    cdef Py_UCS4 char
    for char in text:
        if is_plain(char) or not (char < 0xA0 or char in "\xad\ufeff\ufffe\uffff" or char.isspace()):
            out[size] = char
            size += 1
            spaced = False
        elif char.isspace() and not spaced:
            out[size] = " "
            size += 1
            spaced = True
    try:
        return PyUnicode_FromKindAndData(4, out, size)
    finally:
        PyMem_Free(out)
