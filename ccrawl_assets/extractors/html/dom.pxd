cimport cython

from ccrawl_assets.extractors.native.text cimport Text, equals

from .lexbor cimport DomNode, lexbor


@cython.final
cdef class Dom:
    cdef DomNode* document

    cdef Element element(self, DomNode* node)


@cython.final
cdef class Element:
    cdef Dom dom
    cdef DomNode* node

    cpdef str get(self, str name, str default=*)
    cpdef bint has(self, str name)


cdef inline Text name_of(void* attribute) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = lexbor.attribute_name(attribute, &size)
    return Text(data, size if data else 0)


cdef inline Text value_of(void* attribute) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = lexbor.attribute_value(attribute, &size) if attribute else NULL
    return Text(data, size if data else 0)


cdef inline void* find_attribute(DomNode* element, const char* name) noexcept:
    cdef void* found = lexbor.first_attribute(element) if element else NULL
    while found and not equals(name_of(found), name):
        found = lexbor.next_attribute(found)
    return found


cdef inline Text attribute(DomNode* element, const char* name) noexcept:
    """Empty where the element has none."""
    return value_of(find_attribute(element, name))


cdef inline Text tag_name(DomNode* element) noexcept:
    cdef size_t size = 0
    cdef const unsigned char* data = lexbor.tag_name(element, &size) if element else NULL
    return Text(data, size if data else 0)


cdef inline Text content_of(DomNode* text_node) except *:
    cdef size_t size = 0
    cdef const unsigned char* data = lexbor.text_content(text_node, &size)
    if not data:
        raise MemoryError
    return Text(data, size)


cdef inline DomNode* following(DomNode* node, DomNode* root, bint enter) noexcept:
    """The next node below `root` in document order. Without `enter`, the next that is not inside `node`."""
    cdef DomNode* found = lexbor.first_child(node) if enter else NULL
    while not found and node != root:
        found, node = lexbor.next(node), lexbor.parent(node)
    return found
