"""Connected components of rows, from links that are seen once and never stored."""

from libc.stdint cimport uint32_t

from array import array


cdef class Components:
    """`parents` has a zero for each row. It may be a sparse file, of which only the pages of linked rows are used."""

    cdef uint32_t[::1] parents  # the parent plus one; a root that has links is its own

    def __init__(self, uint32_t[::1] parents not None):
        self.parents = parents

    cdef uint32_t root(self, uint32_t row) except? 0xFFFFFFFF:
        if not self.parents[row]:
            self.parents[row] = row + 1
        while self.parents[row] != row + 1:
            self.parents[row] = self.parents[self.parents[row] - 1]
            row = self.parents[row] - 1
        return row

    def link(self, const uint32_t[::1] rows not None, const uint32_t[::1] others not None):
        cdef Py_ssize_t index
        cdef uint32_t one, other
        for index in range(rows.shape[0]):
            one, other = self.root(rows[index]), self.root(others[index])
            self.parents[max(one, other)] = min(one, other) + 1

    def linked(self, Py_ssize_t start, Py_ssize_t stop):
        """The rows of that range that have a link, and the root of each."""
        cdef Py_ssize_t row
        rows, roots = array("I"), array("I")
        for row in range(start, min(stop, self.parents.shape[0])):
            if self.parents[row]:
                rows.append(row)
                roots.append(self.root(row))
        return rows, roots
