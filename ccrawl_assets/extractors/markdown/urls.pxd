cdef class Resolver:
    cdef str base, origin, scheme, page

    cdef str destination(self, str reference)
    cdef str absolute(self, str reference)
