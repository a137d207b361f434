"""Writes finished blocks one after another, inside the list items and quotes that are open."""

cimport cython


@cython.final
cdef class Container:
    """A list item or a quote. Its marker is written with its first block, so an empty one leaves no trace."""

    def __init__(self, str marker, str indent, bint is_item, bint follows_item):
        self.marker, self.indent, self.is_item, self.follows_item = marker, indent, is_item, follows_item


@cython.final
cdef class Document:
    def __cinit__(self):
        self.parts, self.containers = [], []

    cdef int open_item(self, str marker, bint follows_item) except -1:
        self.containers.append(Container(marker, " " * len(marker), True, follows_item))
        return 0

    cdef int open_quote(self) except -1:
        self.containers.append(Container("> ", "> ", False, False))
        return 0

    cdef bint close(self) except -1:
        """Ends the innermost container and tells whether anything was written in it."""
        return (<Container>self.containers.pop()).started

    cdef bint joins_previous(self, Py_ssize_t first_new):
        """Whether a new item needs no blank line above it."""
        if first_new == len(self.containers):
            return False
        cdef Container item = self.containers[first_new]
        if not item.is_item or item.follows_item:
            return item.is_item
        # Only a bullet or the number 1 can interrupt the parent item's paragraph.
        return (
            first_new > 0
            and self.last_paragraph_in is self.containers[first_new - 1]
            and self.last_paragraph_in.is_item
            and item.marker in ("- ", "1. ")
        )

    cdef int write(self, str block, bint is_paragraph=False) except -1:
        cdef str indent = "", first_line, blank_line
        cdef Py_ssize_t first_new = 0
        cdef Container container
        for container in self.containers:
            if not container.started:
                break
            indent += container.indent
            first_new += 1
        if self.parts:
            blank_line = f"\n{indent.rstrip()}\n" if indent else "\n\n"
            if self.joins_previous(first_new):
                self.parts.append("\n")
            elif self.rule_due:
                self.parts.append(f"{blank_line}{indent}---{blank_line}")
            else:
                self.parts.append(blank_line)
        first_line = indent
        for container in self.containers[first_new:]:
            first_line += container.marker
            indent += container.indent
            container.started = True
        if indent and "\n" in block:
            lines = block.split("\n")
            block = "\n".join([lines[0], *[indent + line if line else indent.rstrip() for line in lines[1:]]])
        self.parts.append(first_line + block)
        self.last_paragraph_in = self.containers[-1] if is_paragraph and self.containers else None
        self.rule_due = False
        self.written += 1
        return 0
