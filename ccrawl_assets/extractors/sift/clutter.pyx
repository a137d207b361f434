"""Rules that drop what the model keeps: pointers to other stories, unfilled templates, second copies, a bare frame."""

from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Array, item
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

cdef enum:
    OWN_WORDS_SIZE = 50  # beside its placeholders, which make a block a sentence about them
    COPY_SIZE = 40
    POINTED_QUOTATION_SIZE = 400  # a longer one repeats a post, and does not show what is answered
    SCRAP_SIZE = 300

cdef unsigned int FOOTER = group_bits("footer"), FRAME = group_bits("navigation footer header overlay")
cdef float PLACEHOLDER_SHARE = 0.3
cdef float CLEARLY_LIKELIER = 0.1
cdef float LEAST_THRESHOLD = 0.06  # under which even the best block is hardly content
cdef float OVERRULES_A_CLASS = 0.8
PLACEHOLDER = re.compile(r"\{\{[^{}\\]{2,200}}}")


cdef int drop_pointers(Verdicts verdicts) except -1:
    """A label and another story's title. So many labelled pages keep them that the model is unsure."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.opens_like_clutter and 2 * verdict.block.link_size > verdict.block.size:
            verdict.keep = False
    return 0


cdef int bar_templates(Verdicts verdicts) except -1:
    """Blocks that a script was to fill in. A sentence about such templates has more words of its own."""
    cdef Py_ssize_t number, index
    cdef Block* block
    cdef int size
    for number in range(verdicts.count):
        block, size = verdict_at(verdicts, number).block, 0
        if verdict_at(verdicts, number).keep or block == verdicts.headline:
            for index in range(block.first_node, block.end_node):
                size += placeholder_size(node_at(verdicts.layout, index))
        if size and (size > PLACEHOLDER_SHARE * block.size or block.size - size < OWN_WORDS_SIZE):
            bar(verdict_at(verdicts, number))
            verdicts.headline = NULL if block == verdicts.headline else verdicts.headline
    return 0


cdef int placeholder_size(Node* node) except -1:
    cdef Node* child = NULL if node.kind == CODE or node.kind == CODE_BLOCK else node.first
    cdef int size = 0
    if node.kind == TEXT and contains(node.text, b"{{"):
        return sum(map(len, PLACEHOLDER.findall(decoded(node.text))))
    while child:
        size, child = size + placeholder_size(child), child.next
    return size


cdef int drop_copies(Verdicts verdicts) except -1:
    """Of a paragraph that stands twice, for small screens or as a pull quote, keeps the likelier."""
    cdef Array likeliest = verdicts.arena.zeroed(verdicts.layout.texts.count, sizeof(Verdict*))
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Verdict** best
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if not verdict.keep or verdict.block.size < COPY_SIZE or verdict.block.element.node.kind != BLOCK:
            continue
        best = <Verdict**>item(&likeliest, verdict.block.wording)
        if not best[0] or is_meant_again(verdicts, best[0], verdict):
            best[0] = verdict
        elif not is_copy(verdicts, best[0], verdict):
            continue
        elif not verdicts.posts and verdict.score > best[0].score + CLEARLY_LIKELIER:
            best[0].keep = False
            best[0] = verdict
        else:
            verdict.keep = False
    return 0


cdef bint is_copy(Verdicts verdicts, Verdict* first, Verdict* again) except -1:
    """A wording takes in only a block's first words, and all digits alike."""
    if not (first and again) or again.block.size < COPY_SIZE or first.block.wording != again.block.wording:
        return False
    return verdicts.layout.text_of(first.block) == verdicts.layout.text_of(again.block)


cdef bint is_meant_again(Verdicts verdicts, Verdict* first, Verdict* again) except -1:
    """A refrain, a recipe's step or a quotation. A site's second copy has other markup, or its neighbours with it."""
    cdef Element* quotation = outermost_quotation(again.block.element)
    if quotation != NULL and (verdicts.posts or first.block.kin == again.block.kin):
        return quotation.totals.size <= POINTED_QUOTATION_SIZE
    if first.block.element.signature != again.block.element.signature or first.following == again:
        return False
    if container_of(first.block) == container_of(again.block):
        return True
    if is_copy(verdicts, first.previous, again.previous):
        return False
    return not is_copy(verdicts, first.following, again.following)


cdef Element* outermost_quotation(Element* element) noexcept:
    cdef Element* found = NULL
    while element:
        found, element = element if element.node.kind == QUOTE else found, element.parent
    return found


cdef int refuse_scraps(Verdicts verdicts) except -1:
    verdicts.is_document = has_content(verdicts)
    return 0


cdef bint has_content(Verdicts verdicts) except -1:
    """False where all that is kept is a scrap of the site's frame, as on a page that a script draws."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    verdicts.add_up()
    if verdicts.threshold < LEAST_THRESHOLD:
        return False
    if verdict_at(verdicts, verdicts.count).kept_size > SCRAP_SIZE:
        return True
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep and verdict.block == verdicts.headline and not verdict.block.link_size:
            return True
        if verdict.keep and verdict.block.size > verdict.block.link_size and not is_in_frame(verdict):
            return True
    return False


cdef bint is_in_frame(Verdict* verdict) noexcept:
    """A sure model overrules a class word, but not a <nav>, a <footer>, or a line of links that is named as one."""
    cdef Element* element = verdict.block.element
    while element.parent and element.node.tag != TAG_FOOTER and element.node.tag != TAG_NAV:
        element = element.parent
    if element.parent or (verdict.block.links and groups_above(verdict.block, NULL) & FOOTER):
        return True
    return verdict.score <= OVERRULES_A_CLASS and groups_above(verdict.block, NULL) & FRAME != 0
