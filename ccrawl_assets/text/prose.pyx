"""The running text of a Markdown document, for language identification."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from ccrawl_assets.extractors.native.text cimport is_ascii_letter

cdef extern from "Python.h":
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    Py_UCS4 PyUnicode_READ(int kind, void* data, Py_ssize_t index)
    str PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t length)

cdef inline Py_UCS4 char_at(str text, Py_ssize_t index) noexcept:
    return PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), index)

cdef enum:
    WORD_PART = 1
    MAY_START_MARKUP = 2

cdef unsigned char LOW_CLASSES[0xA0]
LOW_CLASSES[:] = [
    WORD_PART if is_ascii_letter(code) or chr(code) == "'" else MAY_START_MARKUP * (chr(code) in "\\`]:")
    for code in range(0xA0)
]


cdef inline int class_of(unsigned int code) noexcept:
    # CLD2 refuses control characters and noncharacters.
    if code < 0xA0:
        return LOW_CLASSES[code]
    return not 0xFDD0 <= code <= 0xFDEF and code & 0xFFFE != 0xFFFE


cdef Py_ssize_t after_code(str text, Py_ssize_t start):
    cdef Py_ssize_t stop = start
    while char_at(text, stop) == "`":
        stop += 1
    cdef Py_ssize_t closing = text.find(text[start:min(stop, start + 64)], stop)
    return stop if closing < 0 else closing + min(stop - start, 64)


cdef Py_ssize_t after_address(str text, Py_ssize_t index) noexcept:
    cdef Py_ssize_t end = len(text)
    while index < end and char_at(text, index) > 32 and char_at(text, index) != ")":
        index += 1
    return index


def prose(str markdown not None):
    """Without code, link targets, addresses and ASCII punctuation; single spaces between words."""
    cdef Py_ssize_t index = 0, size = 0, end = len(markdown), word = 0
    cdef int kind = PyUnicode_KIND(markdown), found, in_word
    cdef void* data = PyUnicode_DATA(markdown)
    cdef Py_UCS4 char
    cdef Py_UCS4* out = <Py_UCS4*>PyMem_Malloc(4 * end + 4)
    if not out:
        raise MemoryError
    try:
        while index < end:
            char = PyUnicode_READ(kind, data, index)
            index, found = index + 1, class_of(char)
            if found == MAY_START_MARKUP:
                if char == "\\" and char_at(markdown, index) == "`":
                    index += 1
                elif char == "`":
                    index = after_code(markdown, index - 1)
                elif char == "]" and char_at(markdown, index) == "(":
                    index = after_address(markdown, index)
                elif char == ":" and char_at(markdown, index) == "/" and char_at(markdown, index + 1) == "/":
                    index, size = after_address(markdown, index), word
            # Without a branch, since the end of each word would be a wrong guess.
            in_word = found & WORD_PART
            out[size] = <unsigned int>char * in_word + 32 * (1 - in_word)
            size += in_word | (size > word)
            word += (size - word) * (1 - in_word)
        return PyUnicode_FromKindAndData(4, out, size - (0 < size == word))
    finally:
        PyMem_Free(out)
