"""From verdicts to a document: marks the tree, and tells the metadata what stands near the headline."""

cimport cython

from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.text cimport *

from .features cimport Rows
from .layout cimport *
from .rules cimport apply_rules
from .verdicts cimport *
from .words cimport group_bits

import re

cdef enum:
    LINES_BEFORE = 4
    LINES_AFTER = 14
    MAX_LINE_SIZE = 140
    MAX_MENTIONS = 12
    BYLINE_BLOCKS = 4
    TEASER_SIZE = 600
    SHORT_HEADING_SIZE = 100
    COST_OF_STANDING_BEFORE = 3  # a mention above the headline counts as so many times further from it

TRAIL_SIGN = re.compile(r"\s(?:>+|[»›→])\s")
cdef unsigned int OTHER_PEOPLES = group_bits("comment review related navigation")


@cython.final
cdef class Selection:
    """Leaves only the main content in the tree that the scored rows describe."""

    cdef Verdicts verdicts
    cdef Layout layout
    cdef readonly str headline
    cdef readonly list speakers

    def __cinit__(self, Rows rows not None, Py_ssize_t headline, without=()):
        """`headline` is the position of that block, or -1."""
        cdef Verdicts verdicts = Verdicts(rows, headline)
        self.verdicts, self.layout, self.headline, self.speakers = verdicts, rows.layout, "", []
        apply_rules(verdicts, without)
        if verdicts.posts:
            self.drop_rules()
        if verdicts.headline != NULL and verdicts.is_document:
            self.lift_headline(verdicts.headline)
        self.mark_nodes()
        self.mark_posts(verdicts.posts)
        self.layout.tree.root.emptied |= not verdicts.is_document

    cdef int drop_rules(self) except -1:
        """In a thread they would read as the end of a post."""
        cdef Py_ssize_t number
        for number in range(self.verdicts.count):
            verdict_at(self.verdicts, number).keep &= block_at(self.layout, number).element.node.kind != RULE
        return 0

    cdef int lift_headline(self, Block* headline) except -1:
        """It is written first, and nowhere else."""
        cdef Tree tree = self.layout.tree
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Element* element = headline.element
        cdef str own_text = self.layout.text_of(headline)
        while element.parent != NULL and headline.heading_level and element.node.kind != HEADING:
            element = element.parent
        tree.headline = tree.new_node(HEADING)
        is_short = element.totals.size < max(2 * headline.size, SHORT_HEADING_SIZE)
        if headline.link_size and (last_step := self.last_step(headline)):
            self.headline = last_step
            adopt(tree.headline, tree.new_text(tree.own(last_step)))
        elif element.totals.blocks == 1 or (is_short and element.node.kind == HEADING):
            tree.headline.first = element.node.first
            element.node.first = element.node.last = NULL
            self.verdicts.bar(element)
            tidy_headline(tree, tree.headline, 0)
            self.headline = tree.plain_text(tree.headline)
        else:
            self.headline = own_text
            adopt(tree.headline, tree.new_text(tree.own(self.headline)))
        for number in range(self.verdicts.count):
            verdict = verdict_at(self.verdicts, number)
            if verdict.keep and verdict.block.size and verdict.block.wording == headline.wording:
                verdict.keep = self.layout.text_of(verdict.block) != own_text
            elif verdict.keep and verdict.block.heading_level and verdict.block.size <= headline.size:
                verdict.keep = self.layout.text_of(verdict.block) != self.headline
            elif verdict.keep and verdict.block.size - verdict.block.control_size == headline.size:
                verdict.keep = not self.layout.text_of(verdict.block).startswith(self.headline)
        return 0

    cdef str last_step(self, Block* trail):
        """Of a trail of links that ends in the headline. Empty for any other block."""
        cdef Py_ssize_t index
        cdef Node* node
        parts = []
        for index in range(trail.first_node, trail.end_node):
            parts.append(self.layout.tree.plain_text(node_at(self.layout, index)))
        *steps, last = TRAIL_SIGN.split(" ".join(parts))
        if steps and trail.breaks:  # the headline has a line of its own under the trail
            node = node_at(self.layout, trail.end_node - 1)
            return last.strip() if node.kind == LINK or holds(node, LINK) else parts[-1]
        return last.strip() if steps else ""

    cdef int mark_nodes(self) except -1:
        cdef Py_ssize_t number, index
        cdef Element* element
        cdef Verdict* verdict
        self.verdicts.add_up()
        for number in range(self.verdicts.count):
            verdict = verdict_at(self.verdicts, number)
            if not (verdict.keep or is_lifted(verdict)):
                for index in range(verdict.block.first_node, verdict.block.end_node):
                    node_at(self.layout, index).dropped = True
        for number in range(self.layout.elements.count):
            element = element_at(self.layout, number)
            verdict = verdict_at(self.verdicts, element.end_block)
            element.node.emptied = verdict.kept_count == verdict_at(self.verdicts, element.first_block).kept_count
        return 0

    cdef int mark_posts(self, list posts) except -1:
        """A rule above each but the first, and the speaker's name in bold."""
        cdef Tree tree = self.layout.tree
        cdef Element* post
        cdef Node* name
        cdef int kept_before
        for number, end, speaker in posts:
            post = element_at(self.layout, number)
            kept_before = verdict_at(self.verdicts, post.first_block).kept_count
            unwrap(post)
            if verdict_at(self.verdicts, end).kept_count == kept_before:
                continue
            if speaker:
                self.speakers.append(speaker)
                name = tree.new_node(TERM)
                adopt(name, tree.new_text(tree.own(speaker)))
                prepend(post.node, name)
            if kept_before:
                prepend(post.node, tree.new_node(RULE))
        return 0

    # For metadata

    cdef Py_ssize_t start(self) except -1:
        """The position of the headline, or else of the first kept block."""
        cdef Py_ssize_t position = 0
        if self.verdicts.headline:
            return self.verdicts.headline.position
        while position < self.layout.texts.count:
            if verdict_at(self.verdicts, text_at(self.layout, position).number).keep:
                break
            position += 1
        return position

    def lines_near_the_start(self):
        """Those after the headline, and then those before it."""
        cdef Py_ssize_t start = self.start()
        return self.bylines((*range(start + 1, start + LINES_AFTER), *range(start - 1, start - LINES_BEFORE - 1, -1)))

    def lines_near_the_end(self):
        cdef Py_ssize_t end = self.layout.texts.count - 1
        while end > 0 and not verdict_at(self.verdicts, text_at(self.layout, end).number).keep:
            end -= 1
        return self.bylines(range(end, end + LINES_AFTER))

    def bylines(self, positions):
        """The short lines among them, in which a date or an author may be."""
        cdef Py_ssize_t start = self.start(), count = self.layout.texts.count, position
        cdef Block* block
        for position in positions:
            if start < count and 0 <= position < count:
                block = text_at(self.layout, position)
                if block.size <= MAX_LINE_SIZE and is_about_the_page(block, text_at(self.layout, start).number):
                    yield self.layout.text_of(block)

    def people(self):
        return self.mentions(NAMES_AUTHOR | LINKS_TO_PROFILE)

    def dates(self):
        return self.mentions(NAMES_DATE)

    cdef list mentions(self, int clues):
        """Each with its distance in blocks from the start, nearest first. Comments and teasers have their own."""
        cdef Py_ssize_t start = self.start(), index
        cdef Mention* mention
        cdef Block* block
        cdef list found = []
        if start >= self.layout.texts.count:
            return found
        start = text_at(self.layout, start).number
        for index in range(self.layout.mentions.count):
            mention = mention_at(self.layout, index)
            if mention.clues & clues and mention.block < self.layout.blocks.count:
                block = block_at(self.layout, mention.block)
                if is_about_the_page(block, start):
                    distance = max(mention.block - start, COST_OF_STANDING_BEFORE * (start - mention.block))
                    found.append((distance, index))
        nearest = sorted(found)[:MAX_MENTIONS]
        return [(distance, self.layout.tree.view(mention_at(self.layout, index).node)) for distance, index in nearest]


cdef void unwrap(Element* post) noexcept:
    """The lists that hold a post are only layout."""
    cdef Element* element = post
    while element:
        if element.node.kind in (LIST, ITEM) or (element == post and element.node.kind == QUOTE):
            element.node.kind = BLOCK
        element = element.parent


cdef bint is_lifted(Verdict* verdict) noexcept:
    """The headline's nodes have moved out of their element, and must not be marked as dropped."""
    return verdict.barred and not verdict.block.element.node.first and verdict.block.element.node.kind != RULE


cdef Py_UCS4 tidy_headline(Tree tree, Node* node, Py_UCS4 before) except? 0:
    """Leaves out buttons, and parts the lines that only a style sheet parts. Returns the last character so far."""
    cdef Node* child = node.first
    cdef Py_UCS4 first = char_at(node.text, 0)
    if node.dropped or node.kind == CONTROL:
        node.first = node.last = NULL
        return before
    if node.kind == TEXT and node.text.size:
        if first.isupper() and (before.islower() or before in ":.?!") and node.chars > 3:
            node.text = tree.own(" " + decoded(node.text))
        before = char_before(node.text, node.text.size)
    while child:
        before, child = tidy_headline(tree, child, before), child.next
    return before


cdef bint is_about_the_page(Block* block, Py_ssize_t start) noexcept:
    """False in a comment, a review or a teaser, which has its own author and date. `start` is the headline's."""
    cdef Element* element = block.element
    while element.parent and not element.first_block <= start < element.end_block:
        if element.groups & OTHER_PEOPLES:
            return False
        if element.repeats > 1 and element.totals.linked_headings and element.totals.size <= TEASER_SIZE:
            if not -BYLINE_BLOCKS <= start - block.number <= BYLINE_BLOCKS:  # an author's name may be a heading
                return False
        element = element.parent
    return True
