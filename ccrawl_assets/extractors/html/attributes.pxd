cimport cython

cdef enum:
    NUMBER_MARK = 1  # the character that tells a tag's number from an id of the page's own
    MARK_OFFSET = 5  # after a tag's name: ` id="`

# What a tag's attributes say about it.
cdef enum:
    HAS_CLASS = 1
    HAS_NAMES = 2  # an id, a role or the like
    MAY_HIDE = 4
    HAS_HREF = 8
    STATES_TERMS = 16  # it may address robots or name a licence
    DESCRIBES = 32  # it may hold the page's description
    NAMES_TYPE = 64  # or its Open Graph type
    HAS_ROLE = 128
    MAY_RESTYLE = 256  # its style may make it another kind of element


cdef struct Attribute:
    unsigned int name
    int start, end  # of its value in the page


cdef struct Tag:
    int first, end  # its attributes
    int class_start, class_end
    unsigned int flags


@cython.final
cdef class Attributes:
    cdef str page
    cdef Attribute* spans
    cdef Tag* tags
    cdef Tag reading
    cdef Py_ssize_t tag_count, span_room, tag_room

    cdef int add(self, unsigned int name, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int keep_tag(self) except -1
    cdef void forget_tag(self) noexcept
    cdef Attribute* find(self, Tag* tag, str name) noexcept
    cdef str get(self, Tag* tag, str name)
    cdef str value(self, Attribute* span)
