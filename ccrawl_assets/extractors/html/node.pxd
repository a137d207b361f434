from .attributes cimport Attributes, Tag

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
    cdef public list children
    cdef public str text
    cdef public bint dropped
    cdef readonly int chars
    cdef readonly int link_chars
    cdef readonly unsigned int kinds_below

    cdef Attributes attributes
    cdef Tag attrs
    cdef dict given  # attributes that extraction has set

    cdef void adopt(self, Node child)
    cpdef str get(self, str name)
    cpdef bint has(self, str name)
    cdef void collect_text(self, list parts)


cdef Node new_node(int kind, str tag)
cpdef Node leaf(int kind, str text, dict given=*)
cpdef Node branch(int kind, list children, Node like)
cpdef str collapse(str text)
