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


cdef class Node:
    cdef public int kind
    cdef public str tag
    cdef public dict attrs
    cdef public list children
    cdef public str text
    cdef public bint dropped
    cdef readonly int chars
    cdef readonly int link_chars
    cdef readonly unsigned int kinds_below

    cdef void adopt(self, Node child)
    cpdef str get(self, str name)
    cdef void collect_text(self, list parts)


cdef Node new_node(int kind, str tag, dict attrs)
cdef int count_visible(str text) noexcept
cpdef Node leaf(int kind, str text, dict attrs=*)
cpdef str collapse(str text)
