"""Drops readers' comments. By their text they are a forum's posts, so only markup and the article above tell them."""

from ccrawl_assets.extractors.native.text cimport decoded

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

cdef enum:
    ARTICLE_SIZE = 350  # of prose
    LONG_ARTICLE_SIZE = 900

cdef float LIKELY_TEXT = 0.5
cdef float NEARLY_THE_PAGE = 0.9
cdef unsigned int COMMENT = group_bits("comment")
BLOG_COMMENTS = re.compile(r"(?:^|\s)(?:comment-?list|comments-area|comment\s.*depth-1)(?:\s|$)")


cdef int bar_comments(Verdicts verdicts) except -1:
    cdef Py_ssize_t index, number, end = 0, prose = 0
    cdef Element* element
    cdef Verdict* verdict
    for index in range(1, verdicts.layout.elements.count):
        element = element_at(verdicts.layout, index)
        if not element.groups & COMMENT or element.first_block < end or not may_hold_comments(verdicts, element):
            continue
        for number in range(end, element.first_block):
            verdict = verdict_at(verdicts, number)
            prose += verdict.block.size if verdict.score > LIKELY_TEXT and is_paragraph(verdict.block) else 0
        end = element.first_block
        if is_article(verdicts, prose):
            is_one_of_many = element.repeats > 1 and element.node.classes.size
            are_comments = is_one_of_many or element.totals.people + element.totals.dates > 1
        else:
            are_comments = prose and BLOG_COMMENTS.search(decoded(element.node.classes))
        if are_comments:
            verdicts.bar(element)
            end = element.end_block
    return 0


cdef bint may_hold_comments(Verdicts verdicts, Element* element) noexcept:
    """A wrapper of the whole article may be named for the comments that it holds."""
    cdef Totals* page = verdicts.layout.page
    if element.totals.blocks < 2 or (verdicts.headline and encloses(element, verdicts.headline.element)):
        return False
    return element.totals.prose_size < page.prose_size and element.totals.size <= NEARLY_THE_PAGE * page.size


cdef bint is_article(Verdicts verdicts, Py_ssize_t prose) noexcept:
    """And not the question that opens a thread, which is short or stands among a forum's class words."""
    is_long = prose > LONG_ARTICLE_SIZE
    return prose >= ARTICLE_SIZE and verdicts.forum_score < (LIKELY_FORUM if is_long else UNLIKELY_FORUM)
