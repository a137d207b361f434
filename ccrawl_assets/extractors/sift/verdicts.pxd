cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .layout cimport Block, Element, Layout

cdef enum:
    SENTENCE_SIZE = 35
    LEAST_RUN = 3  # of like things in a row

# Bounds on `forum_score`, the log-odds that the page's class words are a forum's.
cdef enum:
    SURELY_A_FORUM = 2
    LIKELY_FORUM = 1
    PROBABLY_A_FORUM = 0
    UNLIKELY_FORUM = -1


# One for each block, and one more after the last.
cdef struct Verdict:
    Block* block
    float score
    bint keep
    bint sounds_like_clutter  # by its words alone
    bint opens_like_clutter  # with a label such as "Read more:"
    bint is_in_a_run  # of siblings that share their score
    bint barred  # by a rule, which no later rule undoes
    Verdict* previous  # the nearest block with text, or NULL
    Verdict* following
    # Of the blocks before it, when `add_up` last ran
    int kept_size, kept_count
    double mass


@cython.final
cdef class Verdicts:
    cdef Layout layout
    cdef Arena arena
    cdef Array all
    cdef Py_ssize_t count
    cdef Block* headline
    cdef float threshold, forum_score
    cdef list posts  # see `arrange_thread`
    cdef bint is_document

    cdef int add_up(self) except -1
    cdef int kept_size(self, Element* element) except -1
    cdef double mass(self, Element* element) except -1
    cdef int keep_text(self, Element* element) except -1
    cdef int bar(self, Element* element) except -1
    cdef int give_score(self, Element* element, float score) except -1


cdef inline Verdict* verdict_at(Verdicts verdicts, Py_ssize_t number) except NULL:
    return <Verdict*>item(&verdicts.all, number)


cdef inline bint is_kept(Verdict* verdict) noexcept:
    return verdict != NULL and verdict.keep


cdef inline void keep(Verdict* verdict) noexcept:
    verdict.keep = not verdict.barred


cdef inline void bar(Verdict* verdict) noexcept:
    verdict.keep, verdict.barred, verdict.score = False, True, 0
