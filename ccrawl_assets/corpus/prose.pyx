"""The running text of a Markdown document, for language identification."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from ccrawl_assets.extract.html.names cimport PyUnicode_FromKindAndData, char_at, is_ascii_letter


cdef inline bint is_word_part(unsigned int code) noexcept:
    # CLD2 refuses control characters and noncharacters.
    if code < 0xA0:
        return is_ascii_letter(code) or code == 39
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
    cdef Py_UCS4 char
    cdef Py_UCS4* out = <Py_UCS4*>PyMem_Malloc(4 * end + 4)
    if not out:
        raise MemoryError
    try:
        while index < end:
            char = char_at(markdown, index)
            index += 1
            if is_word_part(char):
                out[size] = char
                size += 1
                continue
            if char == "\\" and index < end and char_at(markdown, index) == "`":
                index += 1
            elif char == "`":
                index = after_code(markdown, index - 1)
            elif char == "]" and char_at(markdown, index) == "(":
                index = after_address(markdown, index)
            elif char == ":" and char_at(markdown, index) == "/" and char_at(markdown, index + 1) == "/":
                index, size = after_address(markdown, index), word
            if size > word:
                out[size] = " "
                size = word = size + 1
        return PyUnicode_FromKindAndData(4, out, size - (0 < size == word))
    finally:
        PyMem_Free(out)
