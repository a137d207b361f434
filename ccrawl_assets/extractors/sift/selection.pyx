"""From scores to a decision: marks the nodes to drop, with the rules that keep a document readable."""

cimport cython

from ccrawl_assets.extractors.html.dom cimport attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Arena, Array, item
from ccrawl_assets.extractors.native.text cimport *

from .features cimport Rows, score_at
from .layout cimport *
from .words cimport group_bits

import re

cdef unsigned int POST_GROUPS = group_bits("post comment article review"), BYLINE_GROUP = group_bits("byline")
cdef unsigned int CLUTTER_GROUPS = group_bits("navigation social promotion related byline button overlay form hidden")
cdef unsigned int ACTION_GROUPS = group_bits("button social"), COMMENT_GROUP = group_bits("comment")
cdef float OF_BEST = 0.5  # no block is kept on less than this share of the best score
cdef float BETWEEN_KEPT = 0.25  # the score that is enough for a block between two kept siblings
cdef float ABOVE_KEPT = 0.15  # and for a heading above a kept block
cdef float CLEARLY_LIKELIER = 0.1
cdef float COMMENT_DOUBT = 0.3
cdef int ACTION_BAR_SIZE = 30
cdef int COPY_SIZE = 70
BLOG_COMMENTS = re.compile(r"(?:^|\s)(?:comment-?list|comments-area|comment\s.*depth-1)(?:\s|$)")
NOTE = re.compile(r"(?:foot|end|side|\b)notes?\b|admonition|caution|warning|danger|\btip\b")
INTERFACE_IMAGE = re.compile(r"/(?:buttons?|statusicon|imageset|icons?|ranks?)/[^?]*\.(?:gif|png|svg)")


# One for each block, and one more after the last.
cdef struct Verdict:
    Block* block
    float score
    bint keep
    Verdict* previous  # the nearest block with text, or NULL
    Verdict* following
    int size_before, count_before  # of the blocks that were kept when `add_up` last ran


cdef inline bint is_kept(Verdict* verdict) noexcept:
    return verdict != NULL and verdict.keep


@cython.final
cdef class Selection:
    cdef Layout layout
    cdef Arena arena
    cdef Array verdicts
    cdef Py_ssize_t count

    def __cinit__(self, Rows rows):
        self.layout, self.arena, self.count = rows.layout, Arena(), rows.layout.blocks.count
        self.verdicts = self.arena.zeroed(self.count + 1, sizeof(Verdict))
        cdef Py_ssize_t number, position = 0
        cdef Verdict* verdict
        cdef Verdict* nearest = NULL
        for number in range(self.count):
            verdict = self.at(number)
            verdict.block, verdict.previous = block_at(self.layout, number), nearest
            if verdict.block.size:
                verdict.score, nearest, position = score_at(rows, position)[0], verdict, position + 1
        nearest = NULL
        for number in range(self.count - 1, -1, -1):
            verdict = self.at(number)
            verdict.following, nearest = nearest, verdict if verdict.block.size else nearest

    cdef inline Verdict* at(self, Py_ssize_t number) except NULL:
        return <Verdict*>item(&self.verdicts, number)

    cdef int add_up(self) except -1:
        cdef Py_ssize_t number
        cdef Verdict* verdict
        for number in range(self.count):
            verdict = self.at(number)
            self.at(number + 1).size_before = verdict.size_before + verdict.keep * verdict.block.size
            self.at(number + 1).count_before = verdict.count_before + verdict.keep
        return 0

    cdef inline int kept_size(self, Element* element) except -1:
        return self.at(element.end_block).size_before - self.at(element.first_block).size_before

    cdef int decide(self) except -1:
        self.doubt_blog_comments()
        self.average_lists()
        self.apply_threshold()
        self.fill_gaps()
        self.keep_parts_of_the_text()
        self.drop_copies()
        self.tie_headings()
        self.follow_neighbours()
        return 0

    cdef int doubt_blog_comments(self) except -1:
        """By their text they look like a forum's posts, but blog software names them in one way."""
        cdef Py_ssize_t index, number, end = 0
        cdef Element* element
        for index in range(self.layout.elements.count):
            element = element_at(self.layout, index)
            if element.groups & COMMENT_GROUP and element.first_block >= end:
                if BLOG_COMMENTS.search(decoded(element.node.classes)):
                    end = element.end_block
                    for number in range(element.first_block, end):
                        self.at(number).score *= COMMENT_DOUBT
        return 0

    cdef int average_lists(self) except -1:
        """Gives a list's blocks one score. A list of cards or posts is page layout, and is left alone."""
        cdef Py_ssize_t index = 0, inner, items, number
        cdef double mass
        cdef Element* element
        while index < self.layout.elements.count:
            element, index = element_at(self.layout, index), index + 1
            if element.node.kind != LIST or element.totals.headings:
                continue
            inner, items, mass = index, 0, 0
            while inner < self.layout.elements.count and element_at(self.layout, inner).depth > element.depth:
                items, inner = items + (element_at(self.layout, inner).node.kind == ITEM), inner + 1
            if element.totals.blocks > 3 * items:
                continue
            for number in range(element.first_block, element.end_block):
                mass += self.at(number).score * self.at(number).block.size
            for number in range(element.first_block, element.end_block):
                self.at(number).score = share(mass, element.totals.size)
            index = inner
        return 0

    cdef int apply_threshold(self) except -1:
        """Expected F1 is highest where the threshold is half of it, so a page of doubtful blocks keeps its best."""
        cdef double mass = 0, kept_mass, kept_size, threshold = 0, best = 0
        cdef Py_ssize_t number
        cdef int _round
        cdef Verdict* verdict
        for number in range(self.count):
            verdict = self.at(number)
            mass, best = mass + verdict.score * verdict.block.size, max(best, verdict.score)
        for _round in range(5):
            kept_mass = kept_size = 0
            for number in range(self.count):
                verdict = self.at(number)
                if verdict.score >= threshold:
                    kept_mass += verdict.score * verdict.block.size
                    kept_size += verdict.block.size
            threshold = share(kept_mass, kept_size + mass)
        threshold = max(threshold, OF_BEST * best)
        for number in range(self.count):
            verdict = self.at(number)
            verdict.keep = verdict.block.size > 0 and verdict.score >= threshold and not is_action_bar(verdict.block)
        return 0

    cdef int fill_gaps(self) except -1:
        """Keeps what stands between two kept blocks of one container, unless it looks like clutter."""
        cdef Py_ssize_t number, inner
        cdef Block* start = NULL
        cdef Block* block
        for number in range(self.count):
            if not self.at(number).keep:
                continue
            if start and container_of(start) == container_of(self.at(number).block):
                for inner in range(start.number + 1, number):
                    block = self.at(inner).block
                    if is_plain(block) and container_of(block) == container_of(start):
                        self.at(inner).keep = self.at(inner).score >= BETWEEN_KEPT
                    self.at(inner).keep |= is_code_or_formula(block.element)
            start = self.at(number).block
        return 0

    cdef bint adjoins_kept(self, Element* element) except -1:
        """Whether a kept block just before or after it has a container that holds it too."""
        cdef Verdict* neighbour
        cdef Element* container
        cdef int side
        for side in range(2):
            neighbour = self.at(element.end_block - 1).following if side else self.at(element.first_block).previous
            if is_kept(neighbour):
                container = container_of(neighbour.block)
                if container.parent and encloses(container, element):
                    return True
        return False

    cdef int keep_parts_of_the_text(self) except -1:
        """Code, formulas, notes, the rest of a quotation and an FAQ's questions belong to the text beside them."""
        cdef Py_ssize_t index, number
        cdef Element* element
        cdef Verdict* verdict
        self.add_up()
        for index in range(self.layout.elements.count):
            element = element_at(self.layout, index)
            if element.node.kind == QUOTE and 2 * self.kept_size(element) > element.totals.size:
                for number in range(element.first_block, element.end_block):
                    verdict = self.at(number)
                    verdict.keep = verdict.keep or verdict.score >= ABOVE_KEPT or self.is_attribution(verdict.block)
            elif (is_code_or_formula(element) or is_note(element)) and self.adjoins_kept(element):
                for number in range(element.first_block, element.end_block):
                    self.at(number).keep |= self.at(number).block.size > 0
        for number in range(self.count):
            verdict = self.at(number)
            if verdict.block.control_size and verdict.block.signs.last in "?？؟":
                verdict.keep |= is_kept(verdict.following)
        return 0

    cdef bint is_attribution(self, Block* block) except -1:
        return self.layout.text_of(block).startswith(("—", "–"))

    cdef int drop_copies(self) except -1:
        """Of a paragraph that stands twice, for small screens or as a pull quote, keeps the likelier."""
        cdef Array likeliest = self.arena.zeroed(self.layout.texts.count, sizeof(Verdict*))
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Verdict** best
        for number in range(self.count):
            verdict = self.at(number)
            if not verdict.keep or verdict.block.size < COPY_SIZE or verdict.block.element.node.kind != BLOCK:
                continue
            best = <Verdict**>item(&likeliest, verdict.block.wording)
            if not best[0]:
                best[0] = verdict
            # A wording takes in only a block's first words, and all digits alike.
            elif self.layout.text_of(verdict.block) != self.layout.text_of(best[0].block):
                continue
            elif verdict.score > best[0].score + CLEARLY_LIKELIER:
                best[0].keep = False
                best[0] = verdict
            else:
                verdict.keep = False
        return 0

    cdef int tie_headings(self) except -1:
        """A heading is kept with the start of its section, and dropped when nothing of its section is kept."""
        cdef unsigned int sections_kept = 0  # a bit for each level
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef int level
        cdef bint leads_text
        for number in range(self.count - 1, -1, -1):
            verdict = self.at(number)
            level = verdict.block.heading_level
            if level and verdict.block.size:
                leads_text = is_kept(verdict.following) and not 0 < verdict.following.block.heading_level <= level
                if leads_text and verdict.score >= ABOVE_KEPT * (1 + 2 * (verdict.block.link_size > 0)):
                    verdict.keep = True
                elif level > 1 and not sections_kept >> level & 1 and verdict.score < 0.6:
                    verdict.keep = False
            sections_kept = (0xFF if verdict.keep else sections_kept) & ((1 << level) - 1 if level else 0xFF)
        return 0

    cdef int follow_neighbours(self) except -1:
        """Images and rules have no text to judge, so they go with the text around them."""
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Element* element
        self.add_up()
        for number in range(self.count):
            verdict = self.at(number)
            element = verdict.block.element
            if verdict.block.size or element.groups & CLUTTER_GROUPS:
                continue
            # A figure stands beside its caption, which may be dropped without it.
            while element.totals.blocks < 2 and element.parent and not element.groups & CLUTTER_GROUPS:
                element = element.parent
            verdict.keep = (
                (is_kept(verdict.previous) or is_kept(verdict.following))
                and 2 * self.kept_size(element) > element.totals.size
                and not is_interface(node_at(self.layout, verdict.block.first_node))
            )
        return 0

    cdef int separate_posts(self) except -1:
        """Puts a rule above each of a run of posts: like siblings that each name an author or a date."""
        cdef Array has_byline = self.arena.zeroed(self.layout.elements.count, sizeof(bint))
        cdef Py_ssize_t number
        cdef Element* element
        cdef Block* block
        cdef bint is_signed
        for number in range(self.count):
            block = self.at(number).block
            (<bint*>item(&has_byline, block.element.number))[0] |= block.inline_groups & BYLINE_GROUP != 0
        for number in range(self.layout.elements.count - 1, 0, -1):
            element, is_signed = element_at(self.layout, number), (<bint*>item(&has_byline, number))[0]
            (<bint*>item(&has_byline, element.parent.number))[0] |= is_signed or element.groups & BYLINE_GROUP != 0
            if is_signed and element.groups & POST_GROUPS and is_one_of_several(element) and self.kept_size(element):
                if element.node.kind == BLOCK or element.node.kind == ITEM:
                    element.node.kind = BLOCK
                    prepend(element.node, self.layout.tree.new_node(RULE))
        return 0

    cdef int mark_nodes(self) except -1:
        cdef Py_ssize_t number, index
        cdef Element* element
        cdef Block* block
        self.add_up()
        for number in range(self.count):
            block = self.at(number).block
            for index in range(block.first_node, block.first_node if self.at(number).keep else block.end_node):
                node_at(self.layout, index).dropped = True
        for number in range(self.layout.elements.count):
            element = element_at(self.layout, number)
            element.node.emptied = self.at(element.end_block).count_before == self.at(element.first_block).count_before
        return 0


cdef inline bint is_code_or_formula(Element* element) noexcept:
    return element.node.kind == CODE_BLOCK or element.node.kind == MATH_BLOCK


cdef inline bint is_plain(Block* block) noexcept:
    return 2 * block.link_size < block.size and not block.element.groups & CLUTTER_GROUPS


cdef bint is_action_bar(Block* block) noexcept:
    """Reply, Quote, Share: too short to matter to the model, but a reader sees them under every post."""
    if block.link_size + block.control_size < block.size or block.size > ACTION_BAR_SIZE or block.heading_level:
        return False
    return block.element.groups & ACTION_GROUPS != 0


cdef bint is_note(Element* element) except -1:
    cdef Node* node = element.node
    if node.tag != TAG_ASIDE or not element.totals.size:
        return False
    return NOTE.search(f"{decoded(node.classes)} {decoded(attribute(node.element, b'role'))}") is not None


cdef bint is_interface(Node* node) except -1:
    """A forum's buttons and badges."""
    while node.first:
        node = node.first
        while node.kind == TEXT and node.next:
            node = node.next
    return INTERFACE_IMAGE.search("/" + decoded(attribute(node.element, b"src"))) is not None


cdef bint is_one_of_several(Element* element) noexcept:
    # Each post may sit in wrappers of its own.
    while element.repeats == 1 and element.wider != element.parent and element.depth > 1:
        element = element.parent
    return element.repeats > 1


def prune(Rows rows not None):
    """Leaves only the main content in the tree that the scored rows describe."""
    cdef Selection selection = Selection(rows)
    selection.decide()
    selection.separate_posts()
    selection.mark_nodes()
