cimport cython

from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport Text


@cython.final
cdef class Resolver:
    cdef str base
    cdef bytes scheme, origin, folder, page  # what a reference of each form is added to; None unless plain

    cdef int add_destination(self, Text reference, Buffer out) except -1
    cdef bytes prefix_for(self, Text reference)
    cdef str absolute(self, str reference)
