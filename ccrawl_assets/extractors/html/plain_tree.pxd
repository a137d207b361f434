from .lexbor cimport Token, TreeBuilder
from .plain_markup cimport PlainMarkup


cdef bint build_plain(TreeBuilder* builder, Token* token, PlainMarkup markup) except -1
