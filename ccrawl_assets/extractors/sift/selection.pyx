"""From scores to a decision: marks the nodes to drop, with the rules that keep a document readable."""

cimport cython
from cpython.mem cimport PyMem_Free

from ccrawl_assets.extractors.html.memory cimport zeroed
from ccrawl_assets.extractors.html.node cimport *

from .features cimport share
from .layout cimport Block, Counts, Element, Layout

import re

from ccrawl_assets.extractors.sift.vocabulary import GROUPS

cdef unsigned int group_bits(str names):
    return sum([1 << list(GROUPS).index(name) for name in names.split()])

cdef unsigned int POST_GROUPS = group_bits("post comment article review"), BYLINE_GROUP = group_bits("byline")
cdef unsigned int CLUTTER_GROUPS = group_bits("navigation social promotion related byline button overlay form hidden")
cdef float OF_BEST = 0.5  # no block is kept on less than this share of the best score
cdef float BETWEEN_KEPT = 0.25  # the score that is enough for a block between two kept siblings
cdef float ABOVE_KEPT = 0.15  # and for a heading above a kept block
cdef float CLEARLY_LIKELIER = 0.1
cdef unsigned int ACTION_GROUPS = group_bits("button social")
cdef int ACTION_BAR_SIZE = 30
cdef int COPY_SIZE = 70
cdef list NOTHING = []
cdef unsigned int COMMENT_GROUP = group_bits("comment")
cdef float COMMENT_DOUBT = 0.3
BLOG_COMMENTS = re.compile(r"(?:^|\s)(?:comment-?list|comments-area|comment\s.*depth-1)(?:\s|$)")
NOTE = re.compile(r"(?:foot|end|side|\b)notes?\b|admonition|caution|warning|danger|\btip\b")
INTERFACE_IMAGE = re.compile(r"/(?:buttons?|statusicon|imageset|icons?|ranks?)/[^?]*\.(?:gif|png|svg)")


@cython.final
cdef class Selection:
    cdef Layout layout
    cdef Block* blocks
    cdef Element* elements
    cdef int count
    cdef float* scores
    cdef int* previous  # the nearest block with text, or -1
    cdef int* following
    cdef int* kept_before  # running total of what is kept
    cdef unsigned char* keep

    def __cinit__(self, Layout layout, const float[::1] scores):
        self.layout, self.blocks, self.elements, self.count = layout, layout.blocks, layout.elements, layout.block_count
        self.scores = <float*>zeroed(self.count, sizeof(float))
        self.keep = <unsigned char*>zeroed(self.count, 1)
        self.previous = <int*>zeroed(3 * self.count, sizeof(int))
        self.following, self.kept_before = self.previous + self.count, self.previous + 2 * self.count
        cdef int index, position = 0, nearest = -1
        for index in range(self.count):
            self.previous[index] = nearest
            if self.blocks[index].size:
                self.scores[index], nearest = scores[position], index
                position += 1
        nearest = -1
        for index in range(self.count - 1, -1, -1):
            self.following[index] = nearest
            nearest = index if self.blocks[index].size else nearest

    def __dealloc__(self):
        PyMem_Free(self.scores)
        PyMem_Free(self.keep)
        PyMem_Free(self.previous)

    cdef inline bint is_kept(self, int index) noexcept:
        return index >= 0 and self.keep[index]

    cdef int doubt_blog_comments(self) except -1:
        """By their text they look like a forum's posts, but blog software names them in one way."""
        cdef int index, block, end = 0
        cdef Element* element
        for index in range(self.layout.element_count):
            element = &self.elements[index]
            if element.groups & COMMENT_GROUP and element.first_block >= end:
                if BLOG_COMMENTS.search((<Node>self.layout.element_nodes[index]).get("class")):
                    end = element.end_block
                    for block in range(element.first_block, end):
                        self.scores[block] *= COMMENT_DOUBT
        return 0

    cdef void average_lists(self) noexcept:
        """Gives a list's blocks one score. A list of cards or posts is page layout, and is left alone."""
        cdef int index = 0, item, items, block
        cdef double mass
        cdef Element* element
        while index < self.layout.element_count:
            element = &self.elements[index]
            index += 1
            if element.kind != LIST or element.totals.headings:
                continue
            item, items = index, 0
            while item < self.layout.element_count and self.elements[item].depth > element.depth:
                items += self.elements[item].kind == ITEM
                item += 1
            if element.totals.blocks > 3 * items:
                continue
            mass = 0
            for block in range(element.first_block, element.end_block):
                mass += self.scores[block] * self.blocks[block].size
            for block in range(element.first_block, element.end_block):
                self.scores[block] = share(mass, element.totals.size)
            index = item

    cdef void apply_threshold(self) noexcept:
        """Expected F1 is highest where the threshold is half of it, so a page of doubtful blocks keeps its best."""
        cdef double mass = 0, kept_mass, kept_size, threshold = 0, best = 0
        cdef int index, _round
        for index in range(self.count):
            mass += self.scores[index] * self.blocks[index].size
            best = max(best, self.scores[index])
        for _round in range(5):
            kept_mass = kept_size = 0
            for index in range(self.count):
                if self.scores[index] >= threshold:
                    kept_mass += self.scores[index] * self.blocks[index].size
                    kept_size += self.blocks[index].size
            threshold = share(kept_mass, kept_size + mass)
        threshold = max(threshold, OF_BEST * best)
        for index in range(self.count):
            self.keep[index] = self.blocks[index].size > 0 and self.scores[index] >= threshold
            self.keep[index] &= not self.is_action_bar(index)

    cdef bint is_action_bar(self, int index) noexcept:
        """Reply, Quote, Share: too short to matter to the model, but a reader sees them under every post."""
        cdef Block* block = &self.blocks[index]
        if block.link_size + block.control_size < block.size or block.size > ACTION_BAR_SIZE or block.heading_level:
            return False
        return self.elements[block.element].groups & ACTION_GROUPS != 0

    cdef int drop_copies(self) except -1:
        """Of a paragraph that stands twice, for small screens or as a pull quote, keeps the likelier."""
        cdef Counts texts = Counts(self.count)
        cdef int* best = <int*>zeroed(self.count, sizeof(int))
        cdef int index, text, known
        for index in range(self.count):
            if self.keep[index] and self.blocks[index].size >= COPY_SIZE and self.blocks[index].kind == BLOCK:
                known, text = texts.used, texts.index(self.blocks[index].fingerprint)
                if text == known:
                    best[text] = index
                elif not self.has_same_text(index, best[text]):
                    continue
                elif self.scores[index] > self.scores[best[text]] + CLEARLY_LIKELIER:
                    self.keep[best[text]], best[text] = False, index
                else:
                    self.keep[index] = False
        PyMem_Free(best)
        return 0

    cdef bint has_same_text(self, int one, int other):
        # Fingerprints see only a block's first words, and all digits alike.
        return self.layout.text_of(one) == self.layout.text_of(other)

    cdef int container(self, int index) noexcept:
        cdef int element = self.blocks[index].element
        return element if self.elements[element].totals.blocks > 1 else self.elements[element].wider

    cdef void fill_gaps(self) noexcept:
        """Keeps what stands between two kept blocks of one container, unless it looks like clutter."""
        cdef int index, start = -1, inner, container
        cdef Block* block
        cdef bint is_plain
        for index in range(self.count):
            if not self.keep[index]:
                continue
            if start >= 0 and self.container(start) == self.container(index):
                container = self.container(index)
                for inner in range(start + 1, index):
                    block = &self.blocks[inner]
                    is_plain = 2 * block.link_size < block.size
                    is_plain &= not self.elements[block.element].groups & CLUTTER_GROUPS
                    if block.kind == CODE_BLOCK or block.kind == MATH_BLOCK:
                        self.keep[inner] = True
                    elif is_plain and self.container(inner) == container and self.scores[inner] >= BETWEEN_KEPT:
                        self.keep[inner] = True
            start = index

    cdef bint adjoins_kept(self, int first, int last) noexcept:
        """Whether a kept block just before or after these has a container that holds them too."""
        cdef int neighbour
        cdef Element* container
        for neighbour in (self.previous[first], self.following[last]):
            if self.is_kept(neighbour):
                container = &self.elements[self.container(neighbour)]
                if container.first_block <= first and last < container.end_block and container.parent >= 0:
                    return True
        return False

    cdef int keep_parts_of_the_text(self) except -1:
        """Code, formulas, notes, the rest of a quotation and an FAQ's questions belong to the text beside them."""
        cdef int index, block
        cdef Element* element
        cdef Node node
        for index in range(self.layout.element_count):
            element, node = &self.elements[index], self.layout.element_nodes[index]
            if element.kind == QUOTE and 2 * self.size_kept_in(element) > element.totals.size:
                for block in range(element.first_block, element.end_block):
                    self.keep[block] |= self.scores[block] >= ABOVE_KEPT or self.is_attribution(block)
            elif element.kind == CODE_BLOCK or element.kind == MATH_BLOCK or (
                node.tag == "aside" and NOTE.search(f"{node.get('class')} {node.get('role')}")
            ):
                if element.totals.size and self.adjoins_kept(element.first_block, element.end_block - 1):
                    for block in range(element.first_block, element.end_block):
                        self.keep[block] |= self.blocks[block].size > 0
        for index in range(self.count):
            if self.blocks[index].control_size and self.blocks[index].last_char in "?？؟":
                self.keep[index] |= self.is_kept(self.following[index])
        return 0

    cdef bint is_attribution(self, int index):
        return not self.keep[index] and self.layout.text_of(index).startswith(("—", "–"))

    cdef int size_kept_in(self, Element* element) noexcept:
        cdef int block, size = 0
        for block in range(element.first_block, element.end_block):
            size += self.keep[block] * self.blocks[block].size
        return size

    cdef void tie_headings(self) noexcept:
        """A heading is kept with the start of its section, and dropped when nothing of its section is kept."""
        cdef bint section_kept[7]
        cdef bint leads_text
        cdef int index, level, other
        for level in range(7):
            section_kept[level] = False
        for index in range(self.count - 1, -1, -1):
            level = self.blocks[index].heading_level
            if level and self.blocks[index].size:
                other = self.following[index]
                leads_text = self.is_kept(other) and not 0 < self.blocks[other].heading_level <= level
                if leads_text and self.scores[index] >= ABOVE_KEPT * (1 + 2 * (self.blocks[index].link_size > 0)):
                    self.keep[index] = True
                elif level > 1 and not section_kept[level] and self.scores[index] < 0.6:
                    self.keep[index] = False
            for other in range(1, 7):
                section_kept[other] = False if level and other >= level else section_kept[other] or self.keep[index]

    cdef int follow_neighbours(self) except -1:
        """Images and rules have no text to judge, so they go with the text around them."""
        cdef int index
        cdef Element* element
        cdef bint before, after
        for index in range(self.count):
            self.kept_before[index + 1] = self.kept_before[index] + self.keep[index] * self.blocks[index].size
        for index in range(self.count):
            if self.blocks[index].size:
                continue
            element = &self.elements[self.blocks[index].element]
            if element.groups & CLUTTER_GROUPS:
                continue
            # A figure stands beside its caption, which may be dropped without it.
            while element.totals.blocks < 2 and element.parent >= 0 and not element.groups & CLUTTER_GROUPS:
                element = &self.elements[element.parent]
            before, after = self.is_kept(self.previous[index]), self.is_kept(self.following[index])
            self.keep[index] = (before or after) and 2 * self.kept_size(element) > element.totals.size
            self.keep[index] = self.keep[index] and not self.is_interface(index)
        return 0

    cdef bint is_interface(self, int index):
        """A forum's buttons and badges."""
        cdef Node node = self.layout.block_nodes[self.blocks[index].first_node]
        while node.children:
            node = ([child for child in node.children if child.kind != TEXT] or node.children)[0]
        return INTERFACE_IMAGE.search("/" + node.get("src")) is not None

    cdef inline int kept_size(self, Element* element) noexcept:
        return self.kept_before[element.end_block] - self.kept_before[element.first_block]

    cdef int separate_posts(self) except -1:
        """Puts a rule above each of a run of posts: like siblings that each name an author or a date."""
        cdef int index
        cdef Element* element
        cdef Node node
        cdef unsigned char* has_byline = <unsigned char*>zeroed(self.layout.element_count, 1)
        for index in range(self.count):
            has_byline[self.blocks[index].element] |= self.blocks[index].inline_groups & BYLINE_GROUP != 0
        for index in range(self.layout.element_count - 1, 0, -1):
            element = &self.elements[index]
            has_byline[element.parent] |= has_byline[index] or element.groups & BYLINE_GROUP != 0
            if not (has_byline[index] and element.groups & POST_GROUPS):
                continue
            if self.is_one_of_several(element) and self.kept_size(element):
                node = self.layout.element_nodes[index]
                if node.kind == BLOCK or node.kind == ITEM:
                    node.kind, node.children = BLOCK, [leaf(RULE, ""), *node.children]
        PyMem_Free(has_byline)
        return 0

    cdef bint is_one_of_several(self, Element* element) noexcept:
        # Each post may sit in wrappers of its own.
        while element.repeats == 1 and element.wider != element.parent and element.parent > 0:
            element = &self.elements[element.parent]
        return element.repeats > 1

    cdef int mark_nodes(self) except -1:
        cdef int index, node
        for index in range(self.count):
            if not self.keep[index]:
                for node in range(self.blocks[index].first_node, self.blocks[index].end_node):
                    (<Node>self.layout.block_nodes[node]).dropped = True
            self.kept_before[index + 1] = self.kept_before[index] + self.keep[index]
        # An empty element is skipped whole, but still ends the paragraph before it.
        for index in range(self.layout.element_count):
            if not self.kept_size(&self.elements[index]):
                (<Node>self.layout.element_nodes[index]).children = NOTHING
        return 0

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


def prune(Layout layout not None, const float[::1] scores not None):
    """Leaves only the main content in the layout's tree. `scores` has one entry for each block with text."""
    cdef Selection selection = Selection(layout, scores)
    selection.decide()
    selection.separate_posts()
    selection.mark_nodes()
