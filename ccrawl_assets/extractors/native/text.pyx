"""Tells whether bytes are UTF-8 without making a string of them."""

cdef enum:
    STRIDE = 32


def is_utf8(bytes content not None):
    cdef Text text = borrowed(content)
    cdef Py_ssize_t index = 0, start, stop
    cdef unsigned char any_byte
    while index < text.size:
        any_byte, stop = 0x80, min(index + STRIDE, text.size)
        if index + STRIDE <= text.size:
            any_byte = 0
            for start in range(STRIDE):
                any_byte |= text.data[index + start]
        if any_byte < 0x80:
            index = stop
        while index < stop:
            start = index
            if read_char(text, &index) == REPLACEMENT and not equals(part(text, start, index), b"\xef\xbf\xbd"):
                return False
    return True
