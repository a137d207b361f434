"""Rules that keep a doubtful block because of the text around it. A lost line spoils a text more than a stray one."""

from ccrawl_assets.extractors.html.tags cimport *

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

from ccrawl_assets.extractors.sift.vocabulary import CLUTTER_GROUPS

cdef enum:
    BLOCKS_FOR_ONE_WITH_CODE = 8

cdef unsigned int CLUTTER = group_bits(CLUTTER_GROUPS)
cdef unsigned int NO_FACTS = group_bits("navigation social promotion related button overlay hidden figure")
cdef unsigned int SET_APART = group_bits("figure related promotion social")
cdef unsigned int FIGURE = group_bits("figure"), FOLDED = group_bits("folded")
# The share of the threshold that a block needs.
cdef float FILLS_AMONG_KIN = 0.1, FILLS_AS_PROSE = 0.2, FILLS_AS_CLUTTER = 0.35, FILLS_AS_A_ROW = 0.4
cdef float FILLS_AS_A_FACT = 0.6, FILLS_SET_APART = 0.7
cdef float IN_A_MANUAL = 0.05  # the score that is enough there
cdef float NEARLY_ALL_KEPT = 0.85
NUMBERED_CAPTION = re.compile(r"[^\W\d]{1,9}\.? ?\d[\d.-]*(?:[.:：]| [–—-]) ?\D")


cdef int fill_holes(Verdicts verdicts) except -1:
    """Dropping a block from between two kept ones takes more evidence than dropping it at an edge."""
    cdef Py_ssize_t number, inner
    cdef Block* start = NULL
    cdef Block* end
    cdef Element* around
    cdef Verdict* verdict
    for number in range(verdicts.count):
        end = verdict_at(verdicts, number).block
        if not verdict_at(verdicts, number).keep and end != verdicts.headline:
            continue
        if start and start.position + 1 < end.position:
            around = end.element
            while around.first_block > start.number:
                around = around.wider
            for inner in range(start.number + 1, number):
                verdict = verdict_at(verdicts, inner)
                if verdict.block.size and fills_hole(verdicts, verdict, start, end, around):
                    keep(verdict)
        start = end
    return 0


cdef bint fills_hole(Verdicts verdicts, Verdict* verdict, Block* start, Block* end, Element* around) except -1:
    cdef Block* block = verdict.block
    cdef bint in_one_text = container_of(start) == container_of(end)
    cdef int kind = block.element.node.kind
    if kind == QUOTE and encloses(block.element, start.element) and block.link_size < block.size:
        return True  # who is quoted
    if in_one_text and (kind in (CODE_BLOCK, MATH_BLOCK) or is_quoted(block, around)):
        return True
    if verdict.sounds_like_clutter and block.size < SENTENCE_SIZE:
        return False
    cdef unsigned int groups = groups_above(block, around)
    cdef bint is_plain = 2 * block.link_size < block.size and not groups & CLUTTER
    cdef float needed = FILLS_AS_PROSE if is_plain else FILLS_AS_CLUTTER
    if block.element.groups & FIGURE and NUMBERED_CAPTION.match(verdicts.layout.text_of(block)):
        return True  # the text refers to it
    if start == verdicts.headline or (block.size < SENTENCE_SIZE and not in_one_text):  # a fact, or a byline
        if block.element.totals.people or block.element.totals.dates or groups & NO_FACTS:
            return False
        if block.link_size and not (verdict.is_in_a_run and start == verdicts.headline):
            return False
        needed = FILLS_AS_A_ROW if verdict.is_in_a_run else FILLS_AS_A_FACT
        needed = FILLS_AS_PROSE if is_summary(verdicts, verdict) else needed
    elif block.size < SENTENCE_SIZE and not is_plain:
        return False
    elif groups & SET_APART and kind != TABLE:
        needed = FILLS_SET_APART
    elif is_plain and in_one_text and (kind == TABLE or groups & FOLDED or block.kin in (start.kin, end.kin)):
        needed = FILLS_AMONG_KIN
    return verdict.score >= needed * verdicts.threshold


cdef inline bint is_summary(Verdicts verdicts, Verdict* verdict) noexcept:
    if verdict.previous.block != verdicts.headline or verdict.block.element.groups & CLUTTER:
        return False
    return verdict.block.size >= SENTENCE_SIZE and not verdict.block.signs.digits


cdef bint is_quoted(Block* block, Element* around) noexcept:
    cdef Element* element = block.element
    while element != around and element.parent and element.node.kind != QUOTE:
        element = element.parent
    return element.node.kind == QUOTE and 2 * element.totals.link_size < element.totals.size


cdef int finish_the_text(Verdicts verdicts) except -1:
    """So many texts end in an appeal that the model doubts any last paragraph. Only its words should condemn it."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Block* before
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep or not is_kept(verdict.previous):
            continue
        if verdict.sounds_like_clutter or verdict.block.size < SENTENCE_SIZE:
            continue
        before = verdict.previous.block
        is_alike = before.kin == verdict.block.kin or before.element.node.kind in (TABLE, CODE_BLOCK)
        if is_alike and container_of(before) == container_of(verdict.block):
            if verdict.score >= (FILLS_AS_A_FACT if verdict.block.link_size else FILLS_AMONG_KIN) * verdicts.threshold:
                keep(verdict)
    return 0


cdef int keep_what_is_introduced(Verdicts verdicts) except -1:
    """The options after a question, or the links after a colon, need less than a list that stands alone."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Verdict* first
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep and verdict.block.size >= SENTENCE_SIZE and verdict.block.signs.last in ":：?？":
            first = verdict = verdict.following
            while verdict and not verdict.keep and verdict.block.kin == first.block.kin:
                if verdict.score < FILLS_AS_PROSE * verdicts.threshold:
                    break
                keep(verdict)
                verdict = verdict.following
    return 0


cdef int complete_a_manual(Verdicts verdicts) except -1:
    """A text that is full of code has no advertisements between its lines, and each short line matters."""
    cdef Py_ssize_t number, first = -1, last = -1
    cdef int size = 0, kept_size = 0, with_code = 0, kept = 0
    cdef Verdict* verdict
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep:
            first, last = number if first < 0 else first, number
            kept, kept_size = kept + 1, kept_size + verdict.block.size
            with_code += verdict.block.code_size > 0 or verdict.block.element.node.kind == CODE_BLOCK
    for number in range(first + 1, last):
        size += verdict_at(verdicts, number).block.size
    if not verdicts.posts and BLOCKS_FOR_ONE_WITH_CODE * with_code >= kept and kept_size >= NEARLY_ALL_KEPT * size:
        for number in range(first + 1, last):
            verdict = verdict_at(verdicts, number)
            if verdict.score >= IN_A_MANUAL and not verdict.block.control_size:
                keep(verdict)
    return 0
