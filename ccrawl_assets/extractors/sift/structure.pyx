"""Rules that keep together what a reader sees as one: a list, a lead-in and what follows, a heading and its section."""

from ccrawl_assets.extractors.html.dom cimport attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Array, item
from ccrawl_assets.extractors.native.text cimport *

from .clutter cimport advertises
from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

cdef enum:
    PAIR_SIZE = 200
    SENTENCE_SIZE = 35
    SHORT_LEAD_IN = 40
    MAX_INTRODUCED_BLOCKS = 60
    STANDFIRST_SIZE = 500
    STANDFIRST_WITHIN = 3  # blocks of the headline

cdef unsigned int CLUTTER = group_bits("navigation social promotion related byline button overlay form hidden")
cdef unsigned int NEVER_INTRODUCED = group_bits("navigation promotion related overlay form taxonomy footer")
cdef unsigned int SET_APART = group_bits("figure related promotion social")
cdef float ABOVE_KEPT = 0.15  # the score that is enough for a heading above a kept block
# The share of the threshold that a block needs to fill a hole.
cdef float FILLS_AMONG_KIN = 0.15, FILLS_AS_PROSE = 0.3, FILLS_AS_CLUTTER = 0.5
NOTE = re.compile(r"(?:foot|end|side|\b)notes?\b|admonition|caution|warning|danger|\btip\b")
STANDFIRST = re.compile(
    r"sub[-_]?(?:title|head|hed)|standfirst|strapline|excerpt|abstract|summary|teaser|chapo|vorspann|"
    r"(?<![a-z])(?:lead|dek|deck|intro|desc)(?![a-z])"
)
NUMBERED_CAPTION = re.compile(
    r"(?:Fig(?:ure|ura|\.)|Listing|Tab(?:le|la|elle|leau)|Exhibit|Abb(?:ildung|\.)|Рис(?:унок|\.)|Таблица|[图圖図表]) ?"
    r"\d[\d.-]*(?:[.:：]| [–—-]) ?\D"
)
INTERFACE_IMAGE = re.compile(r"/(?:buttons?|statusicon|imageset|icons?|ranks?)/[^?]*\.(?:gif|png|svg)")


cdef int score_siblings_alike(Verdicts verdicts) except -1:
    """Gives one score to a list's blocks, or to rows of labels and values. A list of cards or posts is left alone."""
    cdef Py_ssize_t index = 0, end
    cdef Element* element
    verdicts.add_up()
    while index < verdicts.layout.elements.count:
        element = element_at(verdicts.layout, index)
        index += 1
        is_list = element.node.kind == LIST or element.node.tag == TAG_DL
        if is_list and element.totals.blocks > 1 and not element.totals.headings:
            if element.totals.blocks <= 3 * count_items(verdicts.layout, element):
                verdicts.give_score(element, share(verdicts.mass(element), element.totals.size))
                index = element.end_element
        elif is_pair(element) and not element.rank:
            index = max(index, score_run_of_pairs(verdicts, element))
    return 0


cdef int count_items(Layout layout, Element* element) except -1:
    cdef Py_ssize_t index
    cdef int items = 0
    for index in range(element.number, element.end_element):
        items += element_at(layout, index).node.kind in (ITEM, TERM)
    return items


cdef inline bint is_pair(Element* element) noexcept:
    cdef Totals* totals = &element.totals
    return element.repeats > 2 and totals.blocks == 2 and 2 * totals.link_size < totals.size <= PAIR_SIZE


cdef Element* next_sibling(Layout layout, Element* element) except? NULL:
    return element_at(layout, element.end_element) if element.end_element < element.parent.end_element else NULL


cdef Py_ssize_t score_run_of_pairs(Verdicts verdicts, Element* first) except -1:
    """Returns the number of the element after them."""
    cdef Element run = first[0]
    cdef Element* pair = first
    cdef float best = 0
    cdef int size = 0
    while pair and pair.signature == first.signature and is_pair(pair):
        run.end_block, run.end_element, size = pair.end_block, pair.end_element, size + pair.totals.size
        best = max(best, share(verdicts.mass(pair), pair.totals.size))
        pair = next_sibling(verdicts.layout, pair)
    verdicts.give_score(&run, (share(verdicts.mass(&run), size) + best) / 2)
    return run.end_element


cdef int fill_holes(Verdicts verdicts) except -1:
    """Dropping a block from between two kept ones takes more evidence than dropping it at an edge."""
    cdef Py_ssize_t number, inner
    cdef Block* start = NULL
    cdef Block* end
    cdef Element* around
    cdef Verdict* verdict
    for number in range(verdicts.count):
        end = verdict_at(verdicts, number).block
        if not verdict_at(verdicts, number).keep:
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
    if in_one_text and (is_code_or_formula(block.element) or is_quoted(block, around)):
        return True
    cdef unsigned int groups = groups_above(block, around)
    cdef float needed = FILLS_AS_CLUTTER
    if groups & SET_APART or (not in_one_text and (block.size < SENTENCE_SIZE or start == verdicts.headline)):
        return False
    if 2 * block.link_size < block.size and not groups & CLUTTER:
        needed = FILLS_AMONG_KIN if in_one_text and block.kin in (start.kin, end.kin) else FILLS_AS_PROSE
    elif block.size < SENTENCE_SIZE:
        return False
    return verdict.score >= needed * verdicts.threshold


cdef bint is_quoted(Block* block, Element* around) noexcept:
    cdef Element* element = block.element
    while element != around and element.parent and element.node.kind != QUOTE:
        element = element.parent
    return element.node.kind == QUOTE and 2 * element.totals.link_size < element.totals.size


cdef inline bint is_code_or_formula(Element* element) noexcept:
    return element.node.kind == CODE_BLOCK or element.node.kind == MATH_BLOCK


cdef int keep_parts_of_the_text(Verdicts verdicts) except -1:
    """Code, formulas, notes, fields, the rest of a quotation and an FAQ's questions belong to the text beside them."""
    cdef Py_ssize_t index, number
    cdef Element* element
    cdef Verdict* verdict
    verdicts.add_up()
    for index in range(1, verdicts.layout.elements.count):
        element = element_at(verdicts.layout, index)
        if element.node.kind == QUOTE and 2 * verdicts.kept_size(element) > element.totals.size:
            for number in range(element.first_block, element.end_block):
                verdict = verdict_at(verdicts, number)
                if not verdict.keep and (verdict.score >= ABOVE_KEPT or is_attribution(verdicts.layout, verdict.block)):
                    keep(verdict)
        elif element.totals.size and (is_code_or_formula(element) or is_note(element) or is_field_list(element)):
            if adjoins_kept(verdicts, element):
                verdicts.keep_text(element)
        elif is_pair(element) and not element.rank and states_facts(verdicts, element.parent):
            verdicts.keep_text(element.parent)
        elif element.repeats > 1 and element.totals.headings and element.totals.prose_size:
            keep_title_of_part(verdicts, element)
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep or not verdict.block.size:
            continue
        if verdict.block.control_size and verdict.block.signs.last in "?？؟" and is_kept(verdict.following):
            keep(verdict)
        elif is_kept(verdict.previous) and NUMBERED_CAPTION.match(verdicts.layout.text_of(verdict.block)):
            keep(verdict)  # the text refers to it
    return 0


cdef bint is_attribution(Layout layout, Block* block) except -1:
    return layout.text_of(block).startswith(("—", "–"))


cdef bint is_note(Element* element) except -1:
    cdef Node* node = element.node
    if node.tag != TAG_ASIDE:
        return False
    return NOTE.search(f"{decoded(node.classes)} {decoded(attribute(node.element, b'role'))}") is not None


cdef bint is_field_list(Element* element) noexcept:
    """As in a reference: `Type: int`."""
    if element.node.tag != TAG_DL or element.totals.people or element.totals.dates:
        return False
    return holds(element.node, CODE) or contains(element.node.classes, b"field")


cdef bint states_facts(Verdicts verdicts, Element* sheet) except -1:
    """Labels and values, such as a product's sizes, that follow the text under the same headline."""
    cdef Totals* totals = &sheet.totals
    if totals.link_size or totals.controls or totals.people or totals.dates or totals.headings > 1:
        return False
    cdef Verdict* first = verdict_at(verdicts, sheet.first_block)
    cdef Element* around = sheet.wider
    if not (verdicts.headline and around.parent and encloses(around, verdicts.headline.element)):
        return False
    return is_kept(first.previous) and not groups_above(first.block, around) & CLUTTER


cdef bint adjoins_kept(Verdicts verdicts, Element* element) except -1:
    """Whether a kept block just before or after it has a container that holds it too."""
    cdef Verdict* before = verdict_at(verdicts, element.first_block).previous
    cdef Verdict* after = verdict_at(verdicts, element.end_block - 1).following
    cdef Verdict* neighbour
    cdef Element* container
    cdef int side
    for side in range(2):
        neighbour = after if side else before
        container = container_of(neighbour.block) if is_kept(neighbour) else NULL
        if container and container.parent and encloses(container, element):
            return True
    return False


cdef int keep_title_of_part(Verdicts verdicts, Element* part) except -1:
    """One of several whole posts or sections keeps the heading that it starts with."""
    cdef Verdict* verdict = verdict_at(verdicts, part.first_block)
    cdef int skipped = 0
    if 10 * verdicts.kept_size(part) < 6 * part.totals.size:
        return 0
    while verdict and verdict.block.number < part.end_block and not verdict.keep and skipped < 3:
        if verdict.block.heading_level and verdict.block.size:
            keep(verdict)
            verdict.score = max(verdict.score, 0.6)
        verdict, skipped = verdict.following, skipped + 1
    return 0


cdef int keep_standfirst(Verdicts verdicts) except -1:
    """The summary under the headline. Labels disagree on it, so the model does too, but a reader misses it."""
    cdef Verdict* verdict = verdict_at(verdicts, verdicts.headline.number) if verdicts.headline else NULL
    cdef Block* block
    cdef int _place
    for _place in range(STANDFIRST_WITHIN):
        verdict = verdict.following if verdict else NULL
        if not verdict or (verdict.keep and verdict.block.size >= SENTENCE_SIZE):
            break
        block = verdict.block
        if SENTENCE_SIZE <= block.size <= STANDFIRST_SIZE and not block.link_size and is_standfirst(block):
            keep(verdict)
            verdict.score = max(verdict.score, 0.7)  # which keeps one that is set as a heading
            break
    return 0


cdef bint is_standfirst(Block* block) except -1:
    cdef Element* element = block.element
    if element.totals.people or element.totals.dates or element.groups & (CLUTTER | SET_APART):
        return False
    if 2 * block.described_pairs > block.end_word - block.first_word > 2 * block.title_words:
        return True
    cdef str names = decoded(element.node.classes)
    if element.parent and element.parent.totals.blocks == 1:
        names += " " + decoded(element.parent.node.classes)
    return STANDFIRST.search(names.lower()) is not None


cdef int tie_lead_ins(Verdicts verdicts) except -1:
    """A line that ends in a colon keeps what it introduces, or goes with it. So does a term."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Element* introduced
    cdef bint is_lead_in
    cdef Py_ssize_t last = verdicts.count - 1
    while last > 0 and not verdict_at(verdicts, last).keep:
        last -= 1
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        is_lead_in = verdict.block.signs.last in ":：" or verdict.block.element.node.kind == TERM
        if not (is_lead_in and verdict.block.size):
            continue
        if is_kept(verdict.following):
            if not verdict.keep and (verdict.score >= ABOVE_KEPT or not verdict.block.element.node.element):
                keep(verdict)  # the second is a tab's label
        elif verdict.keep and not shows_picture(verdicts, number + 1):
            introduced = introduced_by(verdict)
            if introduced and verdict.score >= verdicts.threshold:
                if verdict.block.size > 60 or not advertises(verdicts.layout, verdict.block):
                    verdicts.keep_text(introduced)
            verdict.keep = is_kept(verdict.following) or verdict.block.size > SHORT_LEAD_IN * (1 + 3 * (number == last))
    return 0


cdef bint shows_picture(Verdicts verdicts, Py_ssize_t number) except -1:
    cdef Block* block = verdict_at(verdicts, number).block
    return block != NULL and block.images and not block.size


cdef Element* introduced_by(Verdict* lead_in) noexcept:
    """The largest element that starts right after it, inside its container."""
    if not lead_in.following:
        return NULL
    cdef Element* container = container_of(lead_in.block)
    cdef Element* element = lead_in.following.block.element
    if element.first_block <= lead_in.block.number or not encloses(container, element):
        return NULL
    while element.parent.first_block > lead_in.block.number:
        element = element.parent
    if groups_above(lead_in.following.block, container) & NEVER_INTRODUCED or element.totals.headings:
        return NULL
    return element if element.totals.blocks <= MAX_INTRODUCED_BLOCKS else NULL


cdef int tie_headings(Verdicts verdicts) except -1:
    """A heading is kept with the start of its section, and dropped when nothing of its section is kept."""
    cdef Array alone = verdicts.arena.zeroed(verdicts.layout.texts.count, sizeof(int))  # by kin
    cdef unsigned int sections_kept = 0  # a bit for each level
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef int level
    cdef bint leads_text
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep and verdict.block.heading_level and verdict.block.size:
            if not is_kept(verdict.following) or verdict.following.block.heading_level:
                (<int*>item(&alone, verdict.block.kin))[0] += 1
    for number in range(verdicts.count - 1, -1, -1):
        verdict = verdict_at(verdicts, number)
        level = verdict.block.heading_level
        if level and verdict.block.size and verdict.block != verdicts.headline:
            leads_text = is_kept(verdict.following) and not 0 < verdict.following.block.heading_level <= level
            if leads_text and verdict.score >= ABOVE_KEPT * (1 + 2 * (verdict.block.link_size > 0)):
                keep(verdict)
            # Several like headings with nothing under them are the entries of a listing.
            elif not sections_kept >> level & 1 and (<int*>item(&alone, verdict.block.kin))[0] < 3:
                verdict.keep &= verdict.score > 0.6 and sections_kept != 0
        sections_kept = (0xFF if verdict.keep else sections_kept) & ((1 << level) - 1 if level else 0xFF)
    return 0


cdef int follow_neighbours(Verdicts verdicts) except -1:
    """Images and rules have no text to judge, so they go with the text around them."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Element* element
    verdicts.add_up()
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        element = verdict.block.element
        is_beside_kept = is_kept(verdict.previous) or is_kept(verdict.following)
        if verdict.block.size or element.groups & CLUTTER or not is_beside_kept:
            continue
        # A figure stands beside its caption, which may be dropped without it.
        while element.totals.blocks < 2 and element.parent and not element.groups & CLUTTER:
            element = element.parent
        if 2 * verdicts.kept_size(element) > element.totals.size:
            if not is_interface(node_at(verdicts.layout, verdict.block.first_node)):
                keep(verdict)
    return 0


cdef bint is_interface(Node* node) except -1:
    """A forum's buttons and badges."""
    while node.first:
        node = node.first
        while node.kind == TEXT and node.next:
            node = node.next
    return INTERFACE_IMAGE.search("/" + decoded(attribute(node.element, b"src"))) is not None
