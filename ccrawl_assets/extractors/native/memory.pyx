"""Memory for one page. Every write is checked against its bounds here."""

cimport cython
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy, memmove

from .text cimport *

cdef enum:
    HEADER_BYTES = 16  # links an arena's pieces, and keeps their alignment


cdef int out_of_bounds() except -1:
    raise IndexError("An array was used past its end.")


@cython.final
cdef class Arena:
    """Owns arrays, and frees them all when it goes."""

    def __dealloc__(self):
        cdef void** piece
        while self.newest:
            piece, self.newest = self.newest, <void**>self.newest[0]
            free(piece)

    cdef Array empty(self, Py_ssize_t room, Py_ssize_t item_size) except *:
        cdef void** piece = <void**>malloc(HEADER_BYTES + room * item_size) if room >= 0 else NULL
        if not piece:
            raise MemoryError
        piece[0], self.newest = self.newest, piece
        return Array(<char*>piece + HEADER_BYTES, 0, room, item_size)

    cdef Array zeroed(self, Py_ssize_t count, Py_ssize_t item_size) except *:
        cdef Array array = self.empty(count, item_size)
        array.count = count
        memset(array.items, 0, count * item_size)
        return array

    cdef int make_room(self, Array* array, Py_ssize_t more) except -1:
        """May move the items, so hold no pointer to one across this call."""
        cdef Array larger
        if array.count + more > array.room:
            larger = self.empty(2 * (array.count + more), array.item_size)
            larger.count = array.count
            memcpy(larger.items, array.items, array.count * array.item_size)
            array[0] = larger
        return 0


cdef inline bint is_printed(Py_UCS4 char) noexcept:
    """False for white space, control characters, soft hyphens and byte order marks."""
    if 0xAE <= char < 0x1680 or 0x3001 <= char < 0xFEFF:
        return True
    return char > NO_BREAK_SPACE and char not in "\xad\ufeff\ufffe\uffff" and not char.isspace()


@cython.final
cdef class Buffer:
    """Bytes that grow. What `text` gave is valid until the next write, so a buffer is never added to itself."""

    def __dealloc__(self):
        free(self.data)

    cdef unsigned char* extend(self, Py_ssize_t more) except NULL:
        """Where the caller writes `more` bytes."""
        cdef void* larger
        if more < 0:
            out_of_bounds()
        if self.size + more >= self.room:
            larger = realloc(self.data, 2 * (self.size + more) + 480)
            if not larger:
                raise MemoryError
            self.data, self.room = <unsigned char*>larger, 2 * (self.size + more) + 480
        self.size += more
        return self.data + self.size - more

    cdef int add(self, Text text) except -1:
        if text.size:
            memcpy(self.extend(text.size), text.data, text.size)
        return 0

    cdef int write(self, const char* text) except -1:
        return self.add(constant(text))

    cdef int add_str(self, str text) except -1:
        cdef bytes encoded = text.encode("utf-8", "replace")
        return self.add(borrowed(encoded))

    cdef int repeat(self, unsigned char byte, Py_ssize_t count) except -1:
        memset(self.extend(count), byte, count)
        return 0

    cdef int insert(self, Py_ssize_t index, Text text) except -1:
        cdef Py_ssize_t moved = self.size - index
        if index < 0 or moved < 0:
            out_of_bounds()
        self.extend(text.size)
        memmove(self.data + index + text.size, self.data + index, moved)
        memcpy(self.data + index, text.data, text.size)
        return 0

    cdef void truncate(self, Py_ssize_t size) noexcept:
        self.size = max(0, min(size, self.size))

    cdef Text text(self) noexcept:
        return Text(self.data, self.size)

    cdef bint add_collapsed(self, Text text, bint after_space) except -1:
        """Adds text with each run of white space as one space, and tells whether that ends in a space."""
        cdef Py_ssize_t index = 0, copied = 0, start
        cdef unsigned char byte
        cdef Py_UCS4 char
        while index < text.size:
            byte = text.data[index]
            if (byte - 32u < 95u) & ~(after_space & (byte == 32)):
                index, after_space = index + 1, byte == 32
                continue
            start, char = index, read_char(text, &index)
            if is_printed(char):
                after_space = False
                continue
            self.add(part(text, copied, start))
            if not after_space and char.isspace():
                after_space = True
                self.write(b" ")
            while after_space and byte_at(text, index) in b" \t\n":
                index += 1
            copied = index
        self.add(part(text, copied, index))
        return after_space


cpdef str collapse(str text):
    """Each run of white space as one space, without control characters, soft hyphens or byte order marks."""
    cdef bytes encoded = text.encode("utf-8", "replace")
    cdef Buffer collapsed = Buffer()
    collapsed.add_collapsed(borrowed(encoded), False)
    return decoded(collapsed.text())
