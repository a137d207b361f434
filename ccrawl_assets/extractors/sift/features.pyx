"""Describes each block by numbers. Training and inference both call this.

Nothing here reads a URL or a script, and lengths and punctuation count in every script.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport sqrt
from libc.string cimport memset

from ccrawl_assets.extractors.html.memory cimport zeroed
from ccrawl_assets.extractors.html.node cimport *

from .layout cimport GROUP_COUNT, TOKEN_SLOTS, Block, Counts, Element, Layout, Totals

from ccrawl_assets.extractors.sift.vocabulary import GROUPS

ROW_WIDTH, FIRST_PASS_WIDTH, LEXICON_SLOTS = ROW_FLOATS, OWN_FEATURES, TOKEN_SLOTS

cdef enum:
    FAR = 1000
    PAGE_FEATURES = 16
    MIN_DESCRIBED_PAIRS = 5
    # Where each table starts in the lexicon.
    WORD_WEIGHTS = TOKEN_SLOTS
    OPENING_WEIGHTS = 2 * TOKEN_SLOTS  # for a block's first word, and its first two
    KIND_WEIGHTS = 3 * TOKEN_SLOTS
    LEXICON_SIZE = (3 + PAGE_KINDS) * TOKEN_SLOTS

# Groups whose share of the whole page says what kind of page it is.
cdef int PAGE_GROUPS[6]
PAGE_GROUPS[:] = [list(GROUPS).index(name) for name in ("article", "post", "comment", "review", "product", "card")]


cdef struct Inherited:
    float own_score
    float score  # the learned worth of the class words, summed from the root
    float lowest_score
    int repeated  # the nearest ancestor that has like siblings, or 0
    float coverage[GROUP_COUNT]  # the page's share under the nearest element of each group, or -1


cdef struct Kin:
    int blocks, size, link_size
    float text_score


cdef float token_scale(Element* element, Totals* page) noexcept:
    """A class on an element that holds the whole page says nothing about a block in it."""
    return (1 - share(element.totals.size, page.size)) / sqrt(max(element.end_token - element.first_token, 1))


def token_scales(Layout layout not None):
    return [token_scale(&layout.elements[index], &layout.elements[0].totals) for index in range(layout.element_count)]


cpdef int pair_slot(int first, int second) noexcept:
    return (first * 31 + second + 1) * 40503u >> 3 & (TOKEN_SLOTS - 1)


@cython.final
cdef class Describer:
    cdef Layout layout
    cdef Block* blocks
    cdef Element* elements
    cdef Totals* page
    cdef Inherited* inherited
    cdef Kin* kin
    cdef int* kin_of
    cdef int* copies
    cdef int* copy_of
    cdef int* order  # the blocks that have text
    cdef float* text_scores
    cdef float* opening_scores
    cdef int count, headline, densest, described
    cdef float* out

    def __cinit__(self, Layout layout):
        cdef int index, most = layout.block_count
        self.layout, self.blocks, self.elements = layout, layout.blocks, layout.elements
        self.page = &layout.elements[0].totals
        self.inherited = <Inherited*>zeroed(layout.element_count, sizeof(Inherited))
        self.kin = <Kin*>zeroed(most, sizeof(Kin))
        self.text_scores = <float*>zeroed(2 * most, sizeof(float))
        self.opening_scores = self.text_scores + most
        self.order = <int*>zeroed(4 * most, sizeof(int))
        self.kin_of, self.copies, self.copy_of = self.order + most, self.order + 2 * most, self.order + 3 * most
        for index in range(most):
            if self.blocks[index].size:
                self.order[self.count] = index
                self.count += 1

    def __dealloc__(self):
        PyMem_Free(self.inherited)
        PyMem_Free(self.kin)
        PyMem_Free(self.text_scores)
        PyMem_Free(self.order)

    cdef inline void put(self, float value) noexcept:
        self.out[0] = value
        self.out += 1

    cdef void inherit(self, const float* weights) noexcept:
        cdef int index, token, group
        cdef float score
        cdef Element* element
        cdef Inherited* facts
        for group in range(GROUP_COUNT):
            self.inherited[0].coverage[group] = -1
        for index in range(1, self.layout.element_count):
            element, facts = &self.elements[index], &self.inherited[index]
            facts[0] = self.inherited[element.parent]
            score = 0
            for token in range(element.first_token, element.end_token):
                score += weights[self.layout.tokens[token]]
            score *= token_scale(element, self.page)
            # Wrappers of the same text count as one element.
            facts.own_score = score + (facts.own_score if element.wider != element.parent else 0)
            facts.score += score
            facts.lowest_score = min(facts.lowest_score, score)
            if element.repeats > 1 and element.totals.blocks > 1:
                facts.repeated = index
            group = 0
            while group < GROUP_COUNT and element.groups >> group:
                if element.groups >> group & 1:
                    facts.coverage[group] = share(element.totals.size, self.page.size)
                group += 1

    cdef int survey(self, const float* weights) except -1:
        """Finds the headline and the densest container, and groups blocks by path and by text."""
        cdef Counts paths = Counts(self.count), texts = Counts(self.count)
        cdef float* density = <float*>zeroed(self.layout.element_count, sizeof(float))
        cdef float score, best_headline = 0
        cdef int position, word, second, wider
        cdef unsigned short* words = self.layout.words
        cdef Block* block
        cdef Kin* kin
        for position in range(self.count):
            block = &self.blocks[self.order[position]]
            score = 0
            for word in range(block.first_word, block.end_word):
                score += weights[WORD_WEIGHTS + words[word]]
            score /= sqrt(max(block.end_word - block.first_word, 1))
            word = block.first_word
            if word < block.end_word:
                second = words[word + 1] if word + 1 < block.end_word else -1
                self.opening_scores[position] = (
                    weights[OPENING_WEIGHTS + words[word]] + weights[OPENING_WEIGHTS + pair_slot(words[word], second)]
                )
            self.text_scores[position] = score + self.opening_scores[position]
            self.kin_of[position] = paths.index(self.elements[block.element].path)
            kin = &self.kin[self.kin_of[position]]
            kin.blocks, kin.size, kin.link_size = kin.blocks + 1, kin.size + block.size, kin.link_size + block.link_size
            kin.text_score += self.text_scores[position]
            self.copy_of[position] = texts.index(block.fingerprint)
            self.copies[self.copy_of[position]] += 1
            score = 2 * (block.heading_level == 1) + (block.heading_level > 0)
            score += title_likeness(block) * min(block.title_words, 6) / 2
            if score > best_headline:
                self.headline, best_headline = position, score
            if block.described_pairs > self.blocks[self.order[self.described]].described_pairs:
                self.described = position
            if block.size - 2 * block.link_size > 40:
                wider = block.element
                wider = wider if self.elements[wider].totals.blocks > 1 else self.elements[wider].wider
                density[wider] += block.size - block.link_size
                density[self.elements[wider].wider] += (block.size - block.link_size) / 2.0
        for wider in range(self.layout.element_count):
            if density[wider] > density[self.densest]:
                self.densest = wider
        PyMem_Free(density)
        return 0

    cdef void put_block(self, int position) noexcept:
        cdef Block* block = &self.blocks[self.order[position]]
        self.put(block.size)
        self.put(share(block.size, self.page.size))
        self.put(share(block.link_size, block.size))
        self.put(block.links)
        self.put(share(block.strong_size, block.size))
        self.put(share(block.control_size, block.size))
        self.put(block.images)
        self.put(block.breaks)
        self.put(share(block.stops, block.size))
        self.put(share(block.commas, block.size))
        self.put(share(block.digits, block.size))
        self.put(share(block.capitals, block.size))
        self.put(ending(block.last_char))
        self.put(title_likeness(block))
        self.put(block.heading_level)
        self.put((<Node>self.layout.element_nodes[block.element]).tag == "p")
        self.put(block.kind == ITEM)
        self.put(block.kind == TABLE)
        self.put(block.kind == CODE_BLOCK or block.kind == MATH_BLOCK)
        self.put(self.text_scores[position])
        self.put(self.opening_scores[position])
        self.put(block.currency_signs)
        # Text straight after a picture is often its caption.
        self.put(self.order[position] > 0 and (block - 1).images > 0 and (block - 1).size == 0)
        self.put(self.copies[self.copy_of[position]])
        cdef Kin* kin = &self.kin[self.kin_of[position]]
        self.put(kin.blocks)
        self.put(share(kin.size, self.page.size))
        self.put(share(kin.size - kin.link_size, self.page.size - self.page.link_size))
        self.put(share(kin.size, kin.blocks))
        self.put(share(kin.link_size, kin.size))
        self.put(kin.text_score / kin.blocks)

    cdef void put_ancestry(self, Block* block) noexcept:
        cdef Inherited* facts = &self.inherited[block.element]
        cdef int index = block.element, group, level
        cdef Totals* totals
        self.put(self.elements[index].depth)
        self.put(facts.score)
        self.put(facts.own_score)
        self.put(facts.lowest_score)
        for group in range(GROUP_COUNT):
            self.put(0 if block.inline_groups >> group & 1 and block.size < 100 else facts.coverage[group])
        for level in range(LEVELS):
            if level or self.elements[index].totals.blocks == 1:
                index = self.elements[index].wider
            totals = &self.elements[index].totals
            self.put(share(totals.size, self.page.size))
            self.put(share(totals.prose_size, self.page.prose_size))
            self.put(share(totals.link_size, totals.size))
            self.put(share(totals.size, totals.blocks))
            self.put(totals.blocks)
            self.put(share(totals.images, totals.blocks))
            self.put(share(totals.headings, totals.blocks))
            self.put(share(totals.controls, totals.blocks))
            self.put(self.inherited[index].own_score)
        cdef Element* repeated = &self.elements[facts.repeated]
        self.put(repeated.repeats)
        self.put(repeated.rank)
        self.put(share(repeated.totals.size, self.page.size))
        self.put(share(repeated.totals.link_size, repeated.totals.size))
        self.put(share(self.elements[repeated.wider].totals.size, self.page.size))

    cdef void put_relation(self, int index, int first_block, int end_block) noexcept:
        """How far up the tree a block is from a landmark, and how much the two then share."""
        cdef int steps = 0
        cdef Element* element = &self.elements[self.blocks[index].element]
        while element.first_block > first_block or element.end_block < end_block:
            element = &self.elements[element.wider]
            steps += 1
        self.put(steps)
        self.put(share(element.totals.size, self.page.size))
        self.put(share(element.totals.prose_size, self.page.prose_size))
        self.put(index - first_block if index < first_block else max(0, index - end_block + 1))

    cdef void put_description(self, int index) noexcept:
        """What the page says of itself, and how the block stands to the one that repeats most of that."""
        cdef Block* block = &self.blocks[index]
        cdef int described = self.order[self.described], _feature
        self.put(block.described_pairs)
        self.put(share(block.described_pairs, block.end_word - block.first_word))
        self.put(self.layout.declared_kind)
        self.put(self.blocks[described].described_pairs)
        if self.blocks[described].described_pairs >= MIN_DESCRIBED_PAIRS:
            self.put_relation(index, described, described + 1)
        else:
            for _feature in range(4):
                self.put(-FAR)

    cdef void put_neighbour(self, int position, int own) noexcept:
        if not 0 <= position < self.count:
            self.out += 4
            return
        cdef Block* block = &self.blocks[self.order[position]]
        self.put(block.size)
        self.put(share(block.link_size, block.size))
        self.put(self.text_scores[position])
        self.put(2 * (block.heading_level > 0) + (self.kin_of[position] == self.kin_of[own]))

    cdef void put_page_kinds(self, const float* weights) noexcept:
        """The learned signs of an article, a forum and so on, from the page's distinct class words."""
        cdef unsigned char seen[TOKEN_SLOTS >> 3]
        cdef int index, kind, token, distinct = 0
        memset(seen, 0, sizeof(seen))
        memset(self.out, 0, PAGE_KINDS * sizeof(float))
        for index in range(self.layout.token_count):
            token = self.layout.tokens[index]
            if not seen[token >> 3] >> (token & 7) & 1:
                seen[token >> 3] |= 1 << (token & 7)
                distinct += 1
                for kind in range(PAGE_KINDS):
                    self.out[kind] += weights[KIND_WEIGHTS + PAGE_KINDS * token + kind]
        for kind in range(PAGE_KINDS):
            self.put(self.out[0] / sqrt(max(distinct, 1)))

    cdef void put_page(self) noexcept:
        cdef int index, group, size, prices = 0
        cdef float coverage
        for group in PAGE_GROUPS:
            size = 0
            for index in range(self.layout.block_count):
                coverage = self.inherited[self.blocks[index].element].coverage[group]
                size += (self.blocks[index].size - self.blocks[index].link_size) * (0 <= coverage < 0.95)
            self.put(share(size, self.page.size - self.page.link_size))
        for index in range(self.layout.block_count):
            prices += self.blocks[index].currency_signs > 0 and self.blocks[index].size < 40
        self.put(prices)
        cdef Totals* densest = &self.elements[self.densest].totals
        self.put(self.page.size)
        self.put(self.page.prose_size)
        self.put(share(self.page.link_size, self.page.size))
        self.put(share(densest.prose_size, self.page.prose_size))
        self.put(densest.prose_size)

    cdef int write_rows(self, float* rows, const float* weights) except -1:
        cdef int position, offset, index, heading = -1, size_before = 0, prose_before = 0, last_prose = -FAR, seen = 0
        cdef int headline = self.order[self.headline]
        cdef Element* densest = &self.elements[self.densest]
        cdef Block* block
        cdef Block* above
        cdef float page[PAGE_FEATURES]
        self.out = page
        self.put_page_kinds(weights)
        self.put_page()
        for position in range(self.count):
            index = self.order[position]
            block = &self.blocks[index]
            self.out = rows + position * ROW_FLOATS
            self.put_block(position)
            self.put_ancestry(block)
            self.put_relation(index, headline, headline + 1)
            self.put_relation(index, densest.first_block, densest.end_block)
            for offset in (-2, -1, 1, 2):
                self.put_neighbour(position + offset, position)
            heading = position if block.heading_level else heading
            self.put(position - heading if heading >= 0 else FAR)
            self.put(self.text_scores[heading] if heading >= 0 else 0)
            above = &self.blocks[self.order[max(heading, 0)]]
            self.put(above.heading_level if heading >= 0 else 0)
            self.put(share(above.link_size, above.size) if heading >= 0 else 0)
            self.put(share(size_before, self.page.size))
            self.put(share(prose_before, self.page.prose_size))
            self.put(min(position - last_prose, FAR))
            self.put(self.copy_of[position] < seen)
            for offset in range(PAGE_FEATURES):
                self.put(page[offset])
            self.put_description(index)
            seen = max(seen, self.copy_of[position] + 1)
            size_before += block.size
            if block.size - block.link_size >= 80 and block.size > 2 * block.link_size:
                prose_before, last_prose = prose_before + block.size - block.link_size, position
        assert not self.count or self.out - (rows + (self.count - 1) * ROW_FLOATS) <= OWN_FEATURES
        return 0


cdef inline float title_likeness(Block* block) noexcept:
    return share(block.title_words, block.end_word - block.first_word)


cdef int ending(Py_UCS4 char) noexcept:
    """From ending like a teaser (0) to ending like a sentence (5)."""
    if char in "…»›→>]":
        return 0
    if char in ".。।۔։።":
        return 5
    return 4 if char in "!！" else 3 if char in "?？؟" else 2 if char in ":：" else 1


def describe(Layout layout not None, const float[::1] lexicon not None):
    """ROW_FLOATS floats for each block that has text."""
    if lexicon.shape[0] != LEXICON_SIZE:
        raise ValueError("The lexicon has the wrong size.")
    cdef Describer describer = Describer(layout)
    cdef bytearray rows = bytearray(describer.count * ROW_FLOATS * sizeof(float))
    describer.inherit(&lexicon[0])
    describer.survey(&lexicon[0])
    describer.write_rows(<float*><char*>rows, &lexicon[0])
    return memoryview(rows).cast("f")
