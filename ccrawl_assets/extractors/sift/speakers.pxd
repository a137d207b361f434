from .layout cimport Element
from .verdicts cimport Verdicts

cdef str speaker_of(Verdicts verdicts, Py_ssize_t first_block, Py_ssize_t end_block, Element* message, bint sure)
