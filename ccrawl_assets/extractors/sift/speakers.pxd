from .layout cimport Element, Layout
from .verdicts cimport Verdicts

cdef str speaker_of(Verdicts verdicts, Py_ssize_t first_block, Py_ssize_t end_block, Element* message, bint sure)
cdef Py_ssize_t first_name_line(Layout layout, Element* post) except -2
