"""The page as lexbor parsed it, hidden parts and all. Python sees only the elements that it asks for."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8

from ccrawl_assets.extractors.native.text cimport *

from .lexbor cimport *


cdef DomNode* first_element_in(DomNode* parent) noexcept:
    cdef DomNode* node = lexbor.first_child(parent)
    while node and lexbor.type(node) != ELEMENT_NODE:
        node = lexbor.next(node)
    return node


@cython.final
cdef class Dom:
    def __dealloc__(self):
        if self.document:
            lexbor.destroy_document(self.document)

    cdef Element element(self, DomNode* node):
        if not node or lexbor.type(node) != ELEMENT_NODE:
            return None
        cdef Element element = Element.__new__(Element)
        element.dom, element.node = self, node
        return element

    @property
    def root(self):
        return self.element(first_element_in(self.document))

    def html(self):
        """Balanced, and no deeper than the parser's limits allow."""
        cdef String written = String(NULL, 0)
        if lexbor.serialize(self.document, &written):
            raise MemoryError
        return decoded(Text(written.data, written.size))


@cython.final
@cython.no_gc
cdef class Element:
    @property
    def tag(self):
        return decoded(tag_name(self.node))

    cpdef str get(self, str name, str default=""):
        cdef void* found = find_attribute(self.node, PyUnicode_AsUTF8(name))
        return decoded(value_of(found)) if found else default

    cpdef bint has(self, str name):
        return find_attribute(self.node, PyUnicode_AsUTF8(name)) != NULL

    @property
    def parent(self):
        return self.dom.element(lexbor.parent(self.node))

    @property
    def first_child(self):
        return self.dom.element(first_element_in(self.node))

    @property
    def next(self):
        """The element after this one, unless text stands between."""
        cdef DomNode* node = lexbor.next(self.node)
        while node and lexbor.type(node) != ELEMENT_NODE:
            if lexbor.type(node) == TEXT_NODE and not is_blank(content_of(node)):
                return None
            node = lexbor.next(node)
        return self.dom.element(node)

    @property
    def content(self):
        """Its child elements and texts."""
        cdef list content = []
        cdef DomNode* node = lexbor.first_child(self.node)
        while node:
            if lexbor.type(node) == TEXT_NODE:
                content.append(decoded(content_of(node)))
            elif lexbor.type(node) == ELEMENT_NODE:
                content.append(self.dom.element(node))
            node = lexbor.next(node)
        return content

    @property
    def children(self):
        return [child for child in self.content if type(child) is Element]

    def text(self):
        """All that is below it, as written."""
        return decoded(content_of(self.node))

    def height(self):
        """The levels of nodes below it."""
        cdef int depth = 0, deepest = 0
        cdef DomNode* node = self.node
        while True:
            if lexbor.first_child(node):
                node, depth = lexbor.first_child(node), depth + 1
                deepest = max(deepest, depth)
                continue
            while depth and not lexbor.next(node):
                node, depth = lexbor.parent(node), depth - 1
            if not depth:
                return deepest
            node = lexbor.next(node)

    def select(self, str tag="", str having="", str of_class="", Py_ssize_t most=-1):
        """The elements, itself included, that have this tag, this attribute and this class, where those are given."""
        cdef list found = []
        cdef DomNode* node = self.node
        cdef const char* name = PyUnicode_AsUTF8(tag)
        cdef const char* wanted = PyUnicode_AsUTF8(having)
        while node and len(found) != most:
            if (
                lexbor.type(node) == ELEMENT_NODE
                and (not name[0] or equals(tag_name(node), name))
                and (not wanted[0] or find_attribute(node, wanted))
                and (not of_class or of_class in decoded(attribute(node, b"class")).split())
            ):
                found.append(self.dom.element(node))
            node = following(node, self.node, True)
        return found

    def first(self, str tag="", str having="", str of_class=""):
        return next(iter(self.select(tag, having, of_class, 1)), None)
