"""Writes finished blocks one after another, inside the list items and quotes that are open."""

cimport cython

from ccrawl_assets.extractors.native.memory cimport item, push
from ccrawl_assets.extractors.native.text cimport *


cdef inline Container* container_at(Document document, Py_ssize_t level) except NULL:
    return <Container*>item(&document.containers, level)


@cython.final
cdef class Document:
    def __cinit__(self):
        self.out, self.arena = Buffer(), Arena()
        self.containers = self.arena.empty(MAX_CONTAINERS, sizeof(Container))

    cdef int open(self, char sign, long number=0, bint follows_item=False) except -1:
        (<Container*>push(&self.containers, sizeof(Container)))[0] = Container(sign, number, 0, follows_item, False)
        return 0

    cdef bint close(self) except -1:
        """Ends the innermost container and tells whether anything was written in it."""
        cdef bint started = container_at(self, self.containers.count - 1).width > 0
        self.containers.count, self.label = self.containers.count - 1, None
        return started

    cdef int write(self, Text block, bint is_paragraph=False) except -1:
        cdef Py_ssize_t first_new = 0, level, levels = self.containers.count, start, stop
        while first_new < levels and container_at(self, first_new).width:
            first_new += 1
        if self.written:
            if not self.joins_previous(first_new):
                self.new_line(first_new, True)
                if self.rule_due and self.written > self.headlines:
                    self.new_line(first_new, False)
                    self.out.write(b"---")
                    self.new_line(first_new, True)
            self.new_line(first_new, False)
        for level in range(levels):
            container_at(self, level).ends_in_paragraph = is_paragraph and level == levels - 1
            if level >= first_new:
                self.write_marker(container_at(self, level))
        if self.label:
            self.out.add(borrowed(self.label))
            if is_paragraph:
                self.out.write(b" ")
            else:
                self.new_line(levels, True)
                self.new_line(levels, False)
            self.label = None
        stop = find(block, b"\n", 0) if levels else block.size
        self.out.add(part(block, 0, stop))
        while stop < block.size:
            start, stop = stop + 1, find(block, b"\n", stop + 1)
            self.new_line(levels, start == stop)
            self.out.add(part(block, start, stop))
        self.rule_due = False
        self.written += 1
        return 0

    cdef bint joins_previous(self, Py_ssize_t first_new) except -1:
        """Whether a new item needs no blank line above it."""
        if first_new == self.containers.count:
            return False
        cdef Container* new = container_at(self, first_new)
        if new.sign == b">" or new.follows_item or not first_new:
            return new.follows_item
        # Only a bullet or the number 1 can interrupt the parent item's paragraph.
        cdef Container* parent = container_at(self, first_new - 1)
        cdef bint interrupts = new.sign == b"-" or (new.sign == b"." and new.number == 1)
        return interrupts and parent.ends_in_paragraph and parent.sign != b">"

    cdef int new_line(self, Py_ssize_t levels, bint is_blank) except -1:
        """Starts a line inside this many containers."""
        cdef Py_ssize_t level
        self.out.write(b"\n")
        for level in range(levels):
            if container_at(self, level).sign == b">":
                self.out.write(b"> ")
            else:
                self.out.repeat(b" ", container_at(self, level).width)
        while is_blank and levels and byte_at(self.out.text(), self.out.size - 1) == b" ":
            self.out.truncate(self.out.size - 1)
        return 0

    cdef int write_marker(self, Container* container) except -1:
        cdef Py_ssize_t start = self.out.size
        if container.sign in b".)":
            self.out.add_str(str(container.number))
        self.out.repeat(container.sign, 1)
        self.out.write(b" ")
        container.width = self.out.size - start
        return 0
