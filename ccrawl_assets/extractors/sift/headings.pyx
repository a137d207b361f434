"""Rules that keep a heading with what it leads, and drop one that leads nothing."""

from ccrawl_assets.extractors.native.memory cimport Array, item

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

cdef enum:
    LEAD_IN_SIZE = 80
    LINES_UNDER_A_HEADING = 2  # such as a date and an author, before its text

cdef unsigned int TITLE = group_bits("title")
# The score that is enough for a heading above kept text, with nothing kept under it, and above the headline.
cdef float ABOVE_KEPT = 0.15, LINK_ABOVE_KEPT = 0.25, BOLD_ABOVE_KEPT = 0.1
cdef float STANDS_ALONE = 0.6
cdef float ABOVE_THE_HEADLINE = 0.6
cdef float MUCH_KEPT = 0.4


cdef int keep_titles_of_parts(Verdicts verdicts) except -1:
    """One of several whole posts or sections keeps the heading or the link that it starts with."""
    cdef Py_ssize_t index
    cdef Element* part
    cdef Verdict* title
    verdicts.add_up()
    for index in range(1, 0 if verdicts.posts else verdicts.layout.elements.count):
        part = element_at(verdicts.layout, index)
        if part.repeats < 2 or not part.totals.prose_size or verdicts.kept_size(part) < MUCH_KEPT * part.totals.size:
            continue
        title = verdict_at(verdicts, part.first_block)
        title = title if title.block.size else title.following
        if title.block.element.totals.dates and not title.block.heading_level and not title.keep:
            title = title.following
        if title and is_marked_as_title(title) and not title.block.element.totals.people and leads_text(title):
            keep(title)
            title.score = max(title.score, STANDS_ALONE)
    return 0


cdef bint is_marked_as_title(Verdict* verdict) noexcept:
    cdef Block* block = verdict.block
    cdef bint is_set_off = block.size in (block.link_size, block.strong_size) or block.element.groups & TITLE
    return block.heading_level or (is_set_off and verdict.score >= BOLD_ABOVE_KEPT)


cdef int tie_headings(Verdicts verdicts) except -1:
    """A heading is kept with the start of its section, and dropped when nothing of its section is kept."""
    cdef Array alone = verdicts.arena.zeroed(verdicts.layout.texts.count, sizeof(int))  # by kin
    cdef Array leading = verdicts.arena.zeroed(verdicts.layout.texts.count + 1, sizeof(bint))  # likewise
    cdef unsigned int sections_kept = 0  # a bit for each level
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef int level
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep and verdict.block.heading_level and verdict.block.size:
            if not is_kept(verdict.following) or verdict.following.block.heading_level:
                (<int*>item(&alone, verdict.block.kin))[0] += 1
        elif verdict.keep and 0 < verdict.block.size < SENTENCE_SIZE and leads_text(verdict):
            (<bint*>item(&leading, verdict.block.kin))[0] |= verdict.block.kin != verdict.following.block.kin
    for number in range(verdicts.count - 1, -1, -1):
        verdict = verdict_at(verdicts, number)
        level = verdict.block.heading_level
        if level and verdict.block.size and verdict.block != verdicts.headline:
            if leads_text(verdict) and verdict.score >= (LINK_ABOVE_KEPT if verdict.block.link_size else ABOVE_KEPT):
                keep(verdict)
            # Several like headings with nothing under them are the entries of a listing.
            elif not sections_kept >> level & 1 and (<int*>item(&alone, verdict.block.kin))[0] < LEAST_RUN:
                verdict.keep &= verdict.score > STANDS_ALONE and sections_kept != 0
        elif verdict.score >= BOLD_ABOVE_KEPT and not verdict.sounds_like_clutter and not verdict.keep:
            is_heading = looks_like_a_heading(verdicts, verdict.block, (<bint*>item(&leading, verdict.block.kin))[0])
            is_answered = verdict.block.control_size and is_kept(verdict.following)
            if is_heading and (is_answered or leads_text(verdict)):
                keep(verdict)
        elif not sections_kept and verdict.block.signs.last in ":：" and verdict.block.size < LEAD_IN_SIZE:
            verdict.keep = False  # it would end the document
        sections_kept = (0xFF if verdict.keep else sections_kept) & ((1 << level) - 1 if level else 0xFF)
    return 0


cdef bint looks_like_a_heading(Verdicts verdicts, Block* block, bint kin_leads_text) noexcept:
    if not 0 < block.size <= LEAD_IN_SIZE or not verdicts.headline or block.number <= verdicts.headline.number:
        return False
    if block.kin == verdicts.headline.kin or (kin_leads_text and block.size < SENTENCE_SIZE):
        return True
    if block.control_size:
        return block.signs.last in "?？؟"  # as in an FAQ
    return block.size == block.strong_size and block.signs.last not in ".:"


cdef bint leads_text(Verdict* heading) noexcept:
    cdef Verdict* verdict = heading.following
    cdef int skipped = 0
    while verdict and not (verdict.keep or verdict.block.heading_level) and skipped < LINES_UNDER_A_HEADING:
        verdict, skipped = verdict.following, skipped + 1
    if not is_kept(verdict) or 0 < verdict.block.heading_level <= heading.block.heading_level:
        return False
    return is_paragraph(verdict.block) or (not skipped and heading.block.heading_level > 0)


cdef int start_at_headline(Verdicts verdicts) except -1:
    """What stands above it is mostly a trail, a tag line or a menu."""
    cdef Py_ssize_t number, end = verdicts.headline.number if verdicts.headline else 0
    cdef Verdict* verdict
    verdicts.add_up()
    if 2 * verdict_at(verdicts, end).mass < verdict_at(verdicts, verdicts.count).mass:
        for number in range(end):
            verdict = verdict_at(verdicts, number)
            verdict.keep &= verdict.score >= ABOVE_THE_HEADLINE or is_paragraph(verdict.block)
    return 0
