"""The tree that the renderer and sift work on."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .names cimport PyUnicode_FromKindAndData

cdef dict NO_ATTRS = {}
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
        return self.attrs.get(name) or ""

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


cdef Node new_node(int kind, str tag, dict attrs):
    cdef Node node = Node.__new__(Node)
    node.kind, node.tag, node.attrs, node.children, node.text = kind, tag, attrs, NO_CHILDREN, ""
    return node


cdef int count_visible(str text) noexcept:
    cdef int count = 0
    cdef Py_UCS4 char
    for char in text:
        count += char > 32 and char != 0xA0
    return count


cpdef Node leaf(int kind, str text, dict attrs=None):
    cdef Node node = new_node(kind, "", NO_ATTRS if attrs is None else attrs)
    node.text, node.chars = text, count_visible(text)
    return node


cpdef str collapse(str text):
    """Each run of white space as one space, without control characters, soft hyphens or byte order marks."""
    cdef Py_UCS4* out = <Py_UCS4*>PyMem_Malloc(4 * len(text) + 4)
    if not out:
        raise MemoryError
    cdef Py_ssize_t size = 0
    cdef bint spaced = False, changed = False
    cdef Py_UCS4 char
    for char in text:
        if 32 < char < 127 or not (char < 0xA0 or char in "\xad\ufeff\ufffe\uffff" or char.isspace()):
            out[size] = char
            size += 1
            spaced = False
        elif char.isspace() and not spaced:
            out[size] = " "
            size += 1
            spaced = True
            changed |= char != " "
        else:
            changed = True
    try:
        return PyUnicode_FromKindAndData(4, out, size) if changed else text
    finally:
        PyMem_Free(out)
