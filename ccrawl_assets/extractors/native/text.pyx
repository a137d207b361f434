"""Tells whether bytes are UTF-8 without making a string of them."""

from libc.string cimport memcpy


def is_utf8(bytes content not None):
    cdef Text text = borrowed(content)
    cdef Py_ssize_t index = 0, start, stop
    cdef unsigned long long words[4]
    while index < text.size:
        stop = min(index + 32, text.size)
        if stop - index == 32:
            memcpy(words, text.data + index, sizeof(words))
            if not (words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080ULL:
                index = stop
        while index < stop:
            start = index
            if read_char(text, &index) == REPLACEMENT and not equals(part(text, start, index), b"\xef\xbf\xbd"):
                return False
    return True
