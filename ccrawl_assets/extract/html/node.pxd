cimport cython

cpdef enum Kind:
    # Inline
    TEXT
    SPAN
    LINK
    STRONG
    EMPHASIS
    STRIKE
    SCRIPT  # superscript or subscript
    CODE
    MATH
    IMAGE
    BREAK
    CHECKBOX
    CONTROL  # a button or an option: its text stands apart from its neighbours
    # Blocks
    BLOCK
    HEADING
    LIST
    ITEM
    TERM
    QUOTE
    TABLE  # data tables only
    ROW
    CELL
    CODE_BLOCK
    MATH_BLOCK
    RULE


# Which kinds of attribute an element has.
cdef enum:
    HAS_CLASS = 1
    HAS_NAMES = 2  # an id, a role or the like
    MAY_HIDE = 4
    HAS_HREF = 8


cdef class Node:
    cdef public int kind
    cdef public str tag
    cdef public list children
    cdef public str text
    cdef public bint dropped
    cdef readonly int chars
    cdef readonly int link_chars
    cdef readonly unsigned int kinds_below

    # Attributes stay where they are in the markup until something asks for one.
    cdef str source
    cdef int attrs_start, attrs_end, class_start, class_end
    cdef unsigned int attr_flags
    cdef dict parsed_attrs

    cdef void adopt(self, Node child)
    cpdef str get(self, str name)
    cpdef bint has(self, str name)
    cdef Py_ssize_t find_value(self, str name) noexcept
    cdef void collect_text(self, list parts)


cdef Node new_node(int kind, str tag)
cdef str unescaped(str text)
cdef int count_visible(str text) noexcept
cpdef Node leaf(int kind, str text, dict attrs=*)
cpdef str collapse(str text)
