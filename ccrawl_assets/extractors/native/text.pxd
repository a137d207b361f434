# UTF-8 that something else owns. Reading it never leaves its bounds, even where it is invalid.

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcmp, strlen

cdef enum:
    REPLACEMENT = 0xFFFD
    NO_BREAK_SPACE = 0xA0


cdef struct Text:
    const unsigned char* data
    Py_ssize_t size


cdef inline Text constant(const char* text) noexcept:
    return Text(<const unsigned char*>text, strlen(text))


cdef inline Text borrowed(bytes text) noexcept:
    return Text(<const unsigned char*>text, len(text))


cdef inline str decoded(Text text):
    return PyUnicode_DecodeUTF8(<const char*>text.data, text.size, "replace") if text.size else ""


cdef inline Text part(Text text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    """Cut to the bounds, as a slice is."""
    stop = max(0, min(stop, text.size))
    start = max(0, min(start, stop))
    return Text(text.data + start, stop - start)


cdef inline unsigned char byte_at(Text text, Py_ssize_t index) noexcept:
    """Zero outside the text."""
    return text.data[index] if <size_t>index < <size_t>text.size else 0


cdef inline bint same(Text one, Text other) noexcept:
    return one.size == other.size and (not one.size or memcmp(one.data, other.data, one.size) == 0)


cdef inline bint equals(Text text, const char* other) noexcept:
    return same(text, constant(other))


cdef inline bint starts_with(Text text, const char* start) noexcept:
    return equals(part(text, 0, strlen(start)), start)


cdef inline Py_ssize_t find(Text text, unsigned char byte, Py_ssize_t start) noexcept:
    """The text's size where the byte is not found."""
    if not 0 <= start < text.size:
        return text.size
    cdef const unsigned char* found = <const unsigned char*>memchr(text.data + start, byte, text.size - start)
    return found - text.data if found else text.size


cdef inline bint contains(Text text, const char* wanted) noexcept:
    cdef Py_ssize_t index = find(text, wanted[0], 0)
    while index < text.size and not starts_with(part(text, index, text.size), wanted):
        index = find(text, wanted[0], index + 1)
    return index < text.size


cdef inline bint is_ascii_letter(unsigned int char) noexcept:
    return (char | 32u) - 97u < 26u


cdef inline bint is_ascii_digit(unsigned int char) noexcept:
    return char - 48u < 10u


cdef inline Py_UCS4 read_char(Text text, Py_ssize_t* index) noexcept:
    """The character at `index`, which moves past it."""
    cdef unsigned int first = byte_at(text, index[0]), byte, lowest, highest
    index[0] += 1
    if first < 0x80:
        return first
    if not 0xC2 <= first <= 0xF4:
        return REPLACEMENT
    cdef int following = 1 + (first >= 0xE0) + (first >= 0xF0), _count
    cdef unsigned int char = first & (0x3F >> following)
    lowest = 0xA0 if first == 0xE0 else 0x90 if first == 0xF0 else 0x80
    highest = 0x9F if first == 0xED else 0x8F if first == 0xF4 else 0xBF
    for _count in range(following):
        byte = byte_at(text, index[0])
        if not lowest <= byte <= highest:
            return REPLACEMENT
        char, lowest, highest = char << 6 | byte & 63, 0x80, 0xBF
        index[0] += 1
    return char


cdef inline int write_char(unsigned int char, unsigned char* out) noexcept:
    """Returns how many bytes it took, which is up to four."""
    cdef int following = (char >= 0x80) + (char >= 0x800) + (char >= 0x10000), index
    out[0] = (0xFF80 >> following) | (char >> 6 * following) if following else char
    for index in range(following):
        out[following - index] = 0x80 | (char >> 6 * index) & 63
    return following + 1


cdef inline Py_UCS4 char_at(Text text, Py_ssize_t index) noexcept:
    return read_char(text, &index)


cdef inline Py_ssize_t next_index(Text text, Py_ssize_t index) noexcept:
    read_char(text, &index)
    return index


cdef inline Py_ssize_t previous_index(Text text, Py_ssize_t index) noexcept:
    """Where the character that ends at `index` starts."""
    cdef Py_ssize_t start = index - 1
    while index - start < 4 and byte_at(text, start) & 0xC0 == 0x80:
        start -= 1
    return start if next_index(text, start) == index else index - 1


cdef inline Py_UCS4 char_before(Text text, Py_ssize_t index) noexcept:
    return char_at(text, previous_index(text, index))


cdef inline bint is_unspaced(Py_UCS4 char) noexcept:
    """Chinese and Japanese letters and punctuation."""
    return 0x3001 <= char < 0x3130 or 0x3400 <= char < 0xA000 or 0xFF01 <= char < 0xFFA0 or 0x20000 <= char < 0x32400


cdef inline int count_visible(Text text) noexcept:
    """The characters that are not white space. Without branches, so that the compiler takes many bytes at a time."""
    cdef int count = 0
    cdef Py_ssize_t index
    for index in range(text.size):
        count += (text.data[index] > 32) & (text.data[index] & 0xC0 != 0x80)
    for index in range(1, text.size):
        count -= (text.data[index - 1] == 0xC2) & (text.data[index] == NO_BREAK_SPACE)
    return count


cdef inline bint is_blank(Text text) noexcept:
    cdef Py_ssize_t index
    for index in range(text.size):
        if text.data[index] > 32:
            return False
    return True
