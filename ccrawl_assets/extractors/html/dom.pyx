"""The page as lexbor parsed it, hidden parts and all. Python sees only the elements that it asks for."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8

from ccrawl_assets.extractors.native.text cimport *

from .lexbor cimport *


cdef DomNode* first_element_in(DomNode* parent) noexcept:
    cdef DomNode* node = parent.first_child
    while node and node.type != ELEMENT_NODE:
        node = node.next
    return node


@cython.final
cdef class Dom:
    def __dealloc__(self):
        if self.document:
            lexbor.destroy_document(self.document)

    cdef Element element(self, DomNode* node):
        if not node or node.type != ELEMENT_NODE:
            return None
        cdef Element element = Element.__new__(Element)
        element.dom, element.node = self, node
        return element

    @property
    def root(self):
        return self.element(first_element_in(self.document))

    def html(self):
        """Balanced, and no deeper than the parser's limits allow. For a page that was parsed without shortcuts."""
        assert self.source is None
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
        cdef Text found = attribute(self.node, PyUnicode_AsUTF8(name))
        return decoded(found) if found.data else default

    cpdef bint has(self, str name):
        return has_attribute(self.node, PyUnicode_AsUTF8(name))

    @property
    def parent(self):
        return self.dom.element(self.node.parent)

    @property
    def first_child(self):
        return self.dom.element(first_element_in(self.node))

    @property
    def next(self):
        """The element after this one, unless text stands between."""
        cdef DomNode* node = self.node.next
        while node and node.type != ELEMENT_NODE:
            if node.type == TEXT_NODE and not is_blank(content_of(node)):
                return None
            node = node.next
        return self.dom.element(node)

    @property
    def content(self):
        """Its child elements and texts."""
        cdef list content = []
        cdef DomNode* node = self.node.first_child
        while node:
            if node.type == TEXT_NODE:
                content.append(decoded(content_of(node)))
            elif node.type == ELEMENT_NODE:
                content.append(self.dom.element(node))
            node = node.next
        return content

    @property
    def children(self):
        return [child for child in self.content if type(child) is Element]

    @property
    def attributes(self):
        cdef Attributes rest = attributes_of(self.node)
        cdef Attribute found
        cdef dict values = {}
        while next_attribute(&rest, &found):
            values.setdefault(decoded(found.name), decoded(found.value))
        return values

    def text(self):
        """All that is below it, as written."""
        return decoded(content_of(self.node))

    def height(self):
        """The levels of nodes below it."""
        cdef int depth = 0, deepest = 0
        cdef DomNode* node = self.node
        while True:
            if node.first_child:
                node, depth = node.first_child, depth + 1
                deepest = max(deepest, depth)
                continue
            while depth and not node.next:
                node, depth = node.parent, depth - 1
            if not depth:
                return deepest
            node = node.next

    def select(self, str tag="", str having="", str of_class="", Py_ssize_t most=-1):
        """The elements, itself included, that have this tag, this attribute and this class, where those are given."""
        cdef list found = []
        cdef DomNode* node = self.node
        cdef const char* name = PyUnicode_AsUTF8(tag)
        cdef const char* wanted = PyUnicode_AsUTF8(having)
        while node and len(found) != most:
            if (
                node.type == ELEMENT_NODE
                and (not name[0] or equals(tag_name(node), name))
                and (not wanted[0] or has_attribute(node, wanted))
                and (not of_class or of_class in decoded(attribute(node, b"class")).split())
            ):
                found.append(self.dom.element(node))
            node = following(node, self.node, True)
        return found

    def first(self, str tag="", str having="", str of_class=""):
        return next(iter(self.select(tag, having, of_class, 1)), None)
