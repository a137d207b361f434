cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, Buffer
from ccrawl_assets.extractors.native.text cimport Text

from .dom cimport Attribute
from .lexbor cimport Names, Token


@cython.final
cdef class PlainMarkup:
    cdef Arena arena  # of the page
    cdef Array spare
    cdef Buffer resolved
    cdef Names* tag_names
    cdef Attribute* attributes  # of the last tag, or NULL

    cdef Py_ssize_t read(self, Text markup, Token* token) except -1
    cdef Py_ssize_t read_tag(self, Text markup, Token* token) except -1
    cdef Py_ssize_t read_attribute(self, Text markup, Py_ssize_t at, Attribute* attribute) except -1
    cdef Py_ssize_t read_text(self, Text markup, Py_ssize_t at, unsigned char end, Text* text) except -2
    cdef void* room(self, Py_ssize_t size) except NULL
    cdef unsigned char* kept(self, const void* content, Py_ssize_t size) except NULL
