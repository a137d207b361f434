"""What is decided about each block so far. The rules of selection read and change these."""

cimport cython

from .features cimport Rows, row_at, score_at
from .layout cimport block_at, text_at

cdef enum:
    LABEL_WORDS = 4
    FORUM = 1  # among the kinds of page

cdef float CLUTTER_WORDS = 1.5


@cython.final
cdef class Verdicts:
    def __cinit__(self, Rows rows not None, Py_ssize_t headline):
        """`headline` is a position, or -1."""
        self.layout, self.arena, self.count = rows.layout, Arena(), rows.layout.blocks.count
        self.posts, self.is_document = [], True
        self.all = self.arena.zeroed(self.count + 1, sizeof(Verdict))
        self.headline = text_at(self.layout, headline) if headline >= 0 else NULL
        if self.headline and self.layout.texts.count == 1 and not self.headline.heading_level:
            self.headline = NULL  # a page's only line heads nothing
        self.forum_score = row_at(rows, 0).page.kind_scores[FORUM] if rows.rows.count else 0
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Verdict* nearest = NULL
        for number in range(self.count):
            verdict = verdict_at(self, number)
            verdict.block, verdict.previous = block_at(self.layout, number), nearest
            if verdict.block.size:
                verdict.score, nearest = score_at(rows, verdict.block.position)[0], verdict
                own = &row_at(rows, verdict.block.position).own
                verdict.sounds_like_clutter = own.clutter_score > CLUTTER_WORDS
                has_label = 0 < own.words_before_colon <= LABEL_WORDS
                verdict.opens_like_clutter = has_label and own.clutter_opening > CLUTTER_WORDS
        nearest = NULL
        for number in range(self.count - 1, -1, -1):
            verdict = verdict_at(self, number)
            verdict.following, nearest = nearest, verdict if verdict.block.size else nearest

    cdef int add_up(self) except -1:
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Verdict* after
        for number in range(self.count):
            verdict, after = verdict_at(self, number), verdict_at(self, number + 1)
            after.kept_size = verdict.kept_size + verdict.keep * verdict.block.size
            after.kept_count = verdict.kept_count + verdict.keep
            after.mass = verdict.mass + verdict.score * verdict.block.size
        return 0

    cdef int kept_size(self, Element* element) except -1:
        return verdict_at(self, element.end_block).kept_size - verdict_at(self, element.first_block).kept_size

    cdef double mass(self, Element* element) except -1:
        return verdict_at(self, element.end_block).mass - verdict_at(self, element.first_block).mass

    cdef int keep_text(self, Element* element) except -1:
        cdef Py_ssize_t number
        for number in range(element.first_block, element.end_block):
            if verdict_at(self, number).block.size:
                keep(verdict_at(self, number))
        return 0

    cdef int bar(self, Element* element) except -1:
        cdef Py_ssize_t number
        for number in range(element.first_block, element.end_block):
            bar(verdict_at(self, number))
        return 0

    cdef int give_score(self, Element* element, float score) except -1:
        cdef Py_ssize_t number
        for number in range(element.first_block, element.end_block):
            if not verdict_at(self, number).barred:
                verdict_at(self, number).score, verdict_at(self, number).is_in_a_run = score, True
        return 0
