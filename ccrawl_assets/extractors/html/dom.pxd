cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena
from ccrawl_assets.extractors.native.text cimport Text, constant, equals

from .lexbor cimport ELEMENT_NODE, PRIVATE_ID, TEXT_NODE, DomAttribute, DomElement, DomNode, DomText, lexbor


cdef struct Attribute:
    Text name, value


# Goes through an element's attributes. Those of a plain tag are in an array that ends with an empty name.
cdef struct Attributes:
    Attribute* plain
    DomAttribute* parsed


@cython.final
cdef class Dom:
    cdef DomNode* document
    cdef bytes source  # which the attributes of plain tags point into
    cdef Arena arena

    cdef Element element(self, DomNode* node)


@cython.final
cdef class Element:
    cdef Dom dom
    cdef DomNode* node

    cpdef str get(self, str name, str default=*)
    cpdef bint has(self, str name)


cdef inline Attributes attributes_of(DomNode* element) noexcept:
    cdef Attribute* plain = <Attribute*>element.user if element != NULL else NULL
    cdef DomAttribute* parsed = (<DomElement*>element).first_attribute if element != NULL and plain == NULL else NULL
    if parsed and parsed.node.tag_id == PRIVATE_ID:  # see `Guard.take_plain`
        plain, parsed = (<Attribute**>parsed.value.data)[0], NULL
    return Attributes(plain, parsed)


cdef inline bint next_attribute(Attributes* rest, Attribute* found) noexcept:
    cdef size_t size = 0
    if rest.plain and rest.plain.name.size:
        found[0], rest.plain = rest.plain[0], rest.plain + 1
        return True
    if not rest.parsed:
        return False
    found.name.data = lexbor.attribute_name(rest.parsed, &size)
    found.name.size, found.value = size, constant(b"")
    if rest.parsed.value and rest.parsed.value.data:
        found.value = Text(rest.parsed.value.data, rest.parsed.value.size)
    rest.parsed = rest.parsed.next
    return True


cdef inline Text value_among(Attributes attributes, const char* name) noexcept:
    """Empty, and with no `data`, where there is none."""
    cdef Attribute found
    while next_attribute(&attributes, &found):
        if equals(found.name, name):
            return found.value
    return Text(NULL, 0)


cdef inline Text attribute(DomNode* element, const char* name) noexcept:
    return value_among(attributes_of(element), name)


cdef inline bint has_attribute(DomNode* element, const char* name) noexcept:
    return attribute(element, name).data != NULL


cdef inline Text tag_name(DomNode* element) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = lexbor.tag_name(element, &size) if element else NULL
    return Text(data, size if data else 0)


cdef inline Text content_of(DomNode* node) except *:
    """Of a text or a comment, or all the text below an element."""
    cdef size_t size = 0
    if node.first_child and node.first_child == node.last_child and node.first_child.type == TEXT_NODE:
        node = node.first_child
    if node.type != ELEMENT_NODE:
        return Text((<DomText*>node).content.data, (<DomText*>node).content.size)
    cdef const unsigned char* data = lexbor.text_content(node, &size)
    if not data:
        raise MemoryError
    return Text(data, size)


cdef inline DomNode* following(DomNode* node, DomNode* root, bint enter) noexcept:
    """The next node below `root` in document order. Without `enter`, the next that is not inside `node`."""
    cdef DomNode* found = node.first_child if enter else NULL
    while not found and node != root:
        found, node = node.next, node.parent
    return found
