from .dom cimport Dom
from .lexbor cimport TreeBuilder

cdef int assemble(Dom dom, list templates, TreeBuilder* builder) except -1
