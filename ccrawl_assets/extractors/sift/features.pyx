"""Describes each block by numbers, which `row.pxd` names. Training and inference both call this.

Nothing here reads a URL or a script, and lengths and punctuation count in every script.
"""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from ccrawl_assets.extractors.html.node cimport holds
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.text cimport borrowed

from .layout cimport *
from .row cimport *
from .words cimport *

from ccrawl_assets.extractors.sift.vocabulary import GROUPS

LEXICON_SLOTS, LEXICON_STEPS = TOKEN_SLOTS, 256
cdef float UNIT = 1.0 / LEXICON_STEPS

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept
    int lowest_bit "__builtin_ctz"(unsigned int bits) noexcept

cdef enum:
    MIN_DESCRIBED_PAIRS = 5
    MAX_HEADLINE_SIZE = 250
    MAX_PLAIN_HEADLINE_SIZE = 120
    SENTENCE_SIZE = 40
    LINE_SIZE = 100  # a shorter block takes the groups of its inline elements too
    OPENING_WORDS = 3
    IN_MAIN = 1  # among the landmarks

cdef float WRAPS_THE_PAGE = 0.95, WORDS_FOR_A_TITLES = 1.4
cdef Slot COLON = sign_slot(":")
cdef SlotSet SEPARATORS
for sign in "|»›>→·•":
    add_slot(&SEPARATORS, sign_slot(sign))
# Groups whose share of the whole page says what kind of page it is.
cdef int TELLING_GROUPS[PAGE_GROUPS]
TELLING_GROUPS[:] = [list(GROUPS).index(name) for name in ("article", "post", "comment", "review", "product", "card")]


cdef struct WordWeights:
    short text
    short clutter  # of a word or a pair of words, as in appeals and notices


# In units of 1/256. Each look-up is at a random place, so the smaller it is, the more of it stays in the cache.
cdef struct Lexicon:
    short names[TOKEN_SLOTS]
    WordWeights words[TOKEN_SLOTS]
    short openings[TOKEN_SLOTS]  # for a block's first word, and its first two
    short page_kinds[TOKEN_SLOTS][PAGE_KINDS]


# What an element passes on to those inside it.
cdef struct Inherited:
    float own_score
    float score  # the learned worth of the class words, summed from the root
    float lowest_score
    float size_around_email_field, size_around_control
    Element* repeated  # the nearest ancestor that has like siblings, or the root
    float coverage[GROUP_COUNT]


cdef struct Kin:
    int blocks, size, link_size
    float text_score


@cython.final
cdef class Rows:
    """For each block with text, its features and the probability that it is main content."""

    def __cinit__(self, Layout layout not None):
        self.layout, self.arena = layout, Arena()
        self.rows = self.arena.zeroed(layout.texts.count, sizeof(Row))
        self.scores = self.arena.zeroed(layout.texts.count, sizeof(float))

    def probabilities(self):
        return [score_at(self, position)[0] for position in range(self.scores.count)]

    def table(self):
        """For training: the features as floats, row by row."""
        return self.rows.items[:self.rows.count * sizeof(Row)]


cdef bint fits_a_headline(Block* block) noexcept:
    """One that is no heading and unlike the page's title must be short, and no sentence."""
    cdef int kind = block.element.node.kind
    if not 1 < block.size <= MAX_HEADLINE_SIZE or (kind >= TABLE and kind != CELL):
        return False
    if block.heading_level or is_like_the_title(block):
        return True
    return block.size <= MAX_PLAIN_HEADLINE_SIZE and block.signs.last not in ".。,:"


cdef inline bint is_like_the_title(Block* block) noexcept:
    cdef int words = block.end_word - block.first_word
    return 0 < words <= WORDS_FOR_A_TITLES * max(block.title_words, block.shared_title_words)


cdef bint may_be_headline(Block* block) noexcept:
    """Whatever the trees think of it."""
    return fits_a_headline(block) and (0 < block.heading_level < 3 or is_like_the_title(block))


cdef float token_scale(Element* element, Totals* page) noexcept:
    """A class on an element that holds the whole page says nothing about a block in it."""
    return (1 - share(element.totals.size, page.size)) / sqrt(max(element.end_token - element.first_token, 1))


def token_scales(Layout layout not None):
    return [token_scale(element_at(layout, number), layout.page) for number in range(layout.elements.count)]


def pair_slots(list slots not None):
    """For training: of each word with the one before it."""
    return [pair_of(first, second) for first, second in zip([0, *slots], slots)]


def word_slots(str text not None):
    cdef Arena arena = Arena()
    cdef Array words = arena.empty(0, sizeof(Slot))
    cdef bytes encoded = text.encode()
    add_words(borrowed(encoded), arena, &words, MAX_WORDS)
    return [slot_at(&words, index) for index in range(words.count)]


@cython.final
cdef class Describer:
    cdef Layout layout
    cdef Rows rows
    cdef Totals* page
    cdef const Lexicon* lexicon
    cdef Arena arena
    cdef Array inherited, kin, copies
    cdef int main_headings
    cdef SlotSet in_a_sentence, in_two_sentences
    # Landmarks
    cdef Block* headline
    cdef Block* described  # the block that repeats most of the page's description
    cdef Element* densest

    def __cinit__(self, Rows rows):
        self.rows, self.layout, self.page, self.arena = rows, rows.layout, rows.layout.page, Arena()
        self.inherited = self.arena.empty(self.layout.elements.count, sizeof(Inherited))
        self.kin = self.arena.zeroed(self.layout.kin_count, sizeof(Kin))
        self.copies = self.arena.zeroed(self.layout.texts.count, sizeof(int))

    cdef inline Inherited* inherited_by(self, Element* element) except NULL:
        return <Inherited*>item(&self.inherited, element.number)

    cdef inline Kin* kin_of(self, Block* block) except NULL:
        return <Kin*>item(&self.kin, block.kin)

    cdef inline int* copies_of(self, Block* block) except NULL:
        return <int*>item(&self.copies, block.wording)

    cdef int inherit(self) except -1:
        cdef Py_ssize_t number, token
        cdef int group
        cdef float score
        cdef Element* element = element_at(self.layout, 0)
        self.inherited.count = self.inherited.room  # each is written before it is read
        cdef Inherited* facts = self.inherited_by(element)
        facts.own_score, facts.score, facts.lowest_score, facts.repeated = 0, 0, 0, element
        facts.size_around_email_field = facts.size_around_control = -1
        for group in range(GROUP_COUNT):
            facts.coverage[group] = -1
        for number in range(1, self.layout.elements.count):
            element = element_at(self.layout, number)
            facts, score = self.inherited_by(element), 0
            facts[0] = self.inherited_by(element.parent)[0]
            for token in range(element.first_token, element.end_token):
                score += self.lexicon.names[slot_at(&self.layout.tokens, token)]
            score *= UNIT * token_scale(element, self.page)
            # Wrappers of the same text count as one element.
            facts.own_score = score + (facts.own_score if element.wider != element.parent else 0)
            facts.score += score
            facts.lowest_score = min(facts.lowest_score, score)
            if holds(element.node, EMAIL_FIELD):
                facts.size_around_email_field = element.totals.size
            if holds(element.node, CONTROL):
                facts.size_around_control = element.totals.size
            if element.repeats > 1 and element.totals.blocks > 1:
                facts.repeated = element
            score = share(element.totals.size, self.page.size)
            cover(facts.coverage, element.groups, score)
        return 0

    cdef void prefetch_words(self) noexcept:
        """Parsing has pushed the lexicon out of the cache, and one plain loop waits for many entries at once."""
        cdef Slot* slots = <Slot*>self.layout.words.items
        cdef Py_ssize_t place
        for place in range(1, self.layout.words.count):
            prefetch(&self.lexicon.words[slots[place]])
            prefetch(&self.lexicon.words[pair_of(slots[place - 1], slots[place])])

    cdef int score_words(self, Block* block, Own* own) except -1:
        cdef Array* words = &self.layout.words
        cdef const WordWeights* weights = self.lexicon.words
        cdef int text = 0, opening = 0, clutter = 0, stretch = 0, peak = 0, separators = 0, colon = -1, sign
        cdef Py_ssize_t place, count = block.end_word - block.first_word
        cdef Slot* slots = <Slot*>item(words, block.first_word) if count else NULL
        cdef Slot pair
        for place in range(count):
            pair = pair_of(slots[place - 1] if place else 0, slots[place])
            sign = weights[slots[place]].clutter + weights[pair].clutter
            text, clutter, stretch = text + weights[slots[place]].text, clutter + sign, max(stretch + sign, 0)
            peak, separators = max(peak, stretch), separators + has_slot(&SEPARATORS, slots[place])
            colon = place if slots[place] == COLON and colon < 0 else colon
            if place < OPENING_WORDS:
                own.clutter_opening, opening = UNIT * clutter, opening + self.lexicon.openings[pair] * (place < 2)
        for place in range(count if is_sentence(block) else 0):
            if has_slot(&self.in_a_sentence, slots[place]):
                add_slot(&self.in_two_sentences, slots[place])
        for place in range(count if is_sentence(block) else 0):
            add_slot(&self.in_a_sentence, slots[place])
        own.opening_score, own.clutter_peak = UNIT * opening, UNIT * peak
        own.text_score = UNIT * text / sqrt(max(count, 1)) + own.opening_score
        own.clutter_score = UNIT * clutter / sqrt(max(count, 1))
        own.separators, own.words_before_colon = separators, colon
        return 0

    cdef float cohesion(self, Block* block) except -2:
        """The share of its long words that other sentences of the page have too."""
        cdef SlotSet* elsewhere = &self.in_two_sentences if is_sentence(block) else &self.in_a_sentence
        cdef int long_words = 0, shared = 0
        cdef Py_ssize_t index
        cdef Slot word
        for index in range(block.first_word, block.end_word):
            word = slot_at(&self.layout.words, index)
            long_words += is_long_word(word)
            shared += is_long_word(word) & has_slot(elsewhere, word)
        return share(shared, long_words) if long_words else -1

    cdef int survey(self) except -1:
        """Scores each block's words, sums up its kin and copies, and finds the landmarks."""
        cdef Array density = self.arena.zeroed(self.layout.elements.count, sizeof(float))
        cdef float score, best_headline = 0, best_density = 0
        cdef Py_ssize_t position, number
        cdef Block* block
        cdef Own* own
        cdef Kin* kin
        self.headline = self.described = text_at(self.layout, 0)
        self.prefetch_words()
        for position in range(self.layout.texts.count):
            block, own = text_at(self.layout, position), &row_at(self.rows, position).own
            self.score_words(block, own)
            kin = self.kin_of(block)
            kin.blocks, kin.text_score = kin.blocks + 1, kin.text_score + own.text_score
            kin.size, kin.link_size = kin.size + block.size, kin.link_size + block.link_size
            self.copies_of(block)[0] += 1
            self.main_headings += block.heading_level == 1
            score = 2 * (block.heading_level == 1) + (block.heading_level > 0) - 2 * (block.home_links > 0)
            score += title_likeness(block) * min(block.title_words, 6) / 2
            if score > best_headline:
                self.headline, best_headline = block, score
            if block.described_pairs > self.described.described_pairs:
                self.described = block
            if is_sentence(block):
                (<float*>item(&density, container_of(block).number))[0] += block.size - block.link_size
                (<float*>item(&density, container_of(block).wider.number))[0] += (block.size - block.link_size) / 2.0
        self.densest = element_at(self.layout, 0)
        for number in range(self.layout.elements.count):
            score = (<float*>item(&density, number))[0]
            if score > best_density:
                self.densest, best_density = element_at(self.layout, number), score
        return 0

    cdef int describe_own(self, Block* block, Own* own) except -1:
        cdef int kind = block.element.node.kind
        cdef Block* before = block_at(self.layout, max(block.number - 1, 0))
        cdef Kin* kin = self.kin_of(block)
        own.size, own.share_of_page = block.size, share(block.size, self.page.size)
        own.links, own.images, own.breaks = block.links, block.images, block.breaks
        own.link_share = share(block.link_size, block.size)
        own.strong_share = share(block.strong_size, block.size)
        own.control_share = share(block.control_size, block.size)
        own.stop_share = share(block.signs.stops, block.size)
        own.comma_share = share(block.signs.commas, block.size)
        own.digit_share = share(block.signs.digits, block.size)
        own.capital_share = share(block.signs.capitals, block.size)
        own.currency_signs, own.ending = block.signs.currencies, ending(block.signs.last)
        own.title_likeness, own.heading_level = title_likeness(block), block.heading_level
        own.is_paragraph, own.is_item, own.is_table = block.element.node.tag == TAG_P, kind == ITEM, kind == TABLE
        own.is_code_or_formula = kind == CODE_BLOCK or kind == MATH_BLOCK
        own.follows_picture = before.images > 0 and before.size == 0  # as a caption does
        own.follows_colon = block.position > 0 and text_at(self.layout, block.position - 1).signs.last in ":："
        own.inner_link_share, own.is_term = share(block.inner_link_size, block.size), kind == TERM
        own.people, own.dates = block.element.totals.people, block.element.totals.dates
        own.cohesion, own.code_share = self.cohesion(block), share(block.code_size, block.size)
        own.small_share = share(block.small_size, block.size)
        own.absolute_link_share = share(block.outer_links, block.links)
        own.copies = self.copies_of(block)[0]
        own.kin_blocks, own.kin_mean_size = kin.blocks, share(kin.size, kin.blocks)
        own.kin_share_of_page = share(kin.size, self.page.size)
        own.kin_share_of_plain_text = share(kin.size - kin.link_size, self.page.size - self.page.link_size)
        own.kin_link_share, own.kin_text_score = share(kin.link_size, kin.size), kin.text_score / kin.blocks
        return 0

    cdef int describe_ancestry(self, Block* block, Ancestry* ancestry) except -1:
        cdef Element* element = block.element
        cdef Inherited* facts = self.inherited_by(element)
        cdef int group, level
        ancestry.depth, ancestry.name_score = element.depth, facts.score
        ancestry.own_name_score, ancestry.lowest_name_score = facts.own_score, facts.lowest_score
        memcpy(ancestry.coverage, facts.coverage, sizeof(facts.coverage))
        cover(ancestry.coverage, block.inline_groups if block.size < LINE_SIZE else 0, 0)
        for group in range(LANDMARK_COUNT):
            ancestry.landmarks[group] = element.landmarks >> group & 1
        element = container_of(block)
        ancestry.blocks_before = block.number - element.first_block
        ancestry.blocks_after = element.end_block - block.number - 1
        ancestry.size_around_email_field = facts.size_around_email_field
        ancestry.size_around_control = facts.size_around_control
        for level in range(LEVELS):
            element = element.wider if level else element
            ancestry.wider[level] = Ancestor(
                share_of_page=share(element.totals.size, self.page.size),
                share_of_prose=share(element.totals.prose_size, self.page.prose_size),
                link_share=share(element.totals.link_size, element.totals.size),
                mean_size=share(element.totals.size, element.totals.blocks),
                blocks=element.totals.blocks,
                images_per_block=share(element.totals.images, element.totals.blocks),
                headings_per_block=share(element.totals.headings, element.totals.blocks),
                controls_per_block=share(element.totals.controls, element.totals.blocks),
                name_score=self.inherited_by(element).own_score,
                linked_headings_per_block=share(element.totals.linked_headings, element.totals.blocks),
                people_per_block=share(element.totals.people, element.totals.blocks),
            )
        element = facts.repeated
        ancestry.repeats, ancestry.repeat_rank = element.repeats, element.rank
        ancestry.repeat_share_of_page = share(element.totals.size, self.page.size)
        ancestry.repeat_link_share = share(element.totals.link_size, element.totals.size)
        ancestry.repeat_blocks, ancestry.repeat_linked_headings = element.totals.blocks, element.totals.linked_headings
        ancestry.repeat_people, ancestry.repeat_dates = element.totals.people, element.totals.dates
        ancestry.repeats_share_of_page = share(element.wider.totals.size, self.page.size)
        return 0

    cdef int describe_naming(self, Block* block, int main_headings_before, Naming* naming) except -1:
        cdef int words = block.end_word - block.first_word
        naming[0] = Naming(
            title_cover=share(block.title_words, self.layout.title.count),
            starts_title=words > 0 and slot_at(&self.layout.words, block.first_word) == self.layout.title.first,
            ends_title=words > 0 and slot_at(&self.layout.words, block.end_word - 1) == self.layout.title.last,
            shared_likeness=share(block.shared_title_words, words) if self.layout.shared_title.count else -1,
            shared_cover=share(block.shared_title_words, self.layout.shared_title.count),
            site_likeness=share(block.site_words, words) if self.layout.site_name.count else -1,
            site_cover=share(block.site_words, self.layout.site_name.count),
            home_links=block.home_links,
            main_headings_before=main_headings_before,
            main_headings=self.main_headings,
        )
        return 0

    cdef Relation relation(self, Block* block, int first_block, int end_block) noexcept:
        cdef int steps = 0
        cdef Element* element = block.element
        while element.first_block > first_block or element.end_block < end_block:
            element, steps = element.wider, steps + 1
        return Relation(
            steps=steps,
            share_of_page=share(element.totals.size, self.page.size),
            share_of_prose=share(element.totals.prose_size, self.page.prose_size),
            blocks_away=blocks_away(block, first_block, end_block),
        )

    cdef Description description(self, Block* block) noexcept:
        cdef Relation relation = Relation(-FAR, -FAR, -FAR, -FAR)
        if self.described.described_pairs >= MIN_DESCRIBED_PAIRS:
            relation = self.relation(block, self.described.number, self.described.number + 1)
        return Description(
            pairs=block.described_pairs,
            pair_share=share(block.described_pairs, block.end_word - block.first_word),
            declared_kind=self.layout.declared_kind,
            most_pairs=self.described.described_pairs,
            to_most_described=relation,
        )

    cdef int describe_neighbour(self, Py_ssize_t position, Block* own, Neighbour* neighbour) except -1:
        cdef Block* block
        if 0 <= position < self.layout.texts.count:
            block = text_at(self.layout, position)
            neighbour[0] = Neighbour(
                size=block.size,
                link_share=share(block.link_size, block.size),
                text_score=row_at(self.rows, position).own.text_score,
                likeness=2 * (block.heading_level > 0) + (block.kin == own.kin),
            )
        return 0

    cdef int score_page_kinds(self, WholePage* page) except -1:
        """The learned signs of an article, a forum and so on, from the page's distinct class words."""
        cdef SlotSet seen
        cdef Py_ssize_t index
        cdef int kind, distinct = 0
        cdef Slot token
        memset(&seen, 0, sizeof(seen))
        for index in range(self.layout.tokens.count):
            prefetch(self.lexicon.page_kinds[slot_at(&self.layout.tokens, index)])
        for index in range(self.layout.tokens.count):
            token = slot_at(&self.layout.tokens, index)
            if not has_slot(&seen, token):
                add_slot(&seen, token)
                distinct += 1
                for kind in range(PAGE_KINDS):
                    page.kind_scores[kind] += self.lexicon.page_kinds[token][kind]
        for kind in range(PAGE_KINDS):
            page.kind_scores[kind] *= UNIT / sqrt(max(distinct, 1))
        return 0

    cdef int describe_page(self, WholePage* page) except -1:
        cdef Py_ssize_t position
        cdef int group
        cdef Block* block
        cdef float* coverage
        memset(page, 0, sizeof(WholePage))
        self.score_page_kinds(page)
        for position in range(self.layout.texts.count):
            block = text_at(self.layout, position)
            coverage = self.inherited_by(block.element).coverage
            for group in range(PAGE_GROUPS):
                if 0 <= coverage[TELLING_GROUPS[group]] < WRAPS_THE_PAGE:
                    page.group_shares[group] += block.size - block.link_size
            page.main_share += share(block.size, self.page.size) if block.element.landmarks & IN_MAIN else 0
            page.prices += block.signs.currencies > 0 and block.size < SENTENCE_SIZE
        for group in range(PAGE_GROUPS):
            page.group_shares[group] = share(page.group_shares[group], self.page.size - self.page.link_size)
        page.size, page.prose_size = self.page.size, self.page.prose_size
        page.link_share = share(self.page.link_size, self.page.size)
        page.densest_prose_size = self.densest.totals.prose_size
        page.densest_share_of_prose = share(self.densest.totals.prose_size, self.page.prose_size)
        return 0

    cdef int write_rows(self) except -1:
        cdef Py_ssize_t position, heading = -1, last_prose = -FAR
        cdef int side, size_before = 0, prose_before = 0, wordings_seen = 0, main_headings = 0
        cdef int prose_since = 0, linked_headings_since = 0, people_since = 0
        cdef Block* block
        cdef Row* row
        cdef Own* above = NULL
        cdef WholePage page
        self.describe_page(&page)
        for position in range(self.layout.texts.count):
            block, row = text_at(self.layout, position), row_at(self.rows, position)
            self.describe_own(block, &row.own)
            self.describe_naming(block, main_headings, &row.naming)
            self.describe_ancestry(block, &row.ancestry)
            row.to_headline = self.relation(block, self.headline.number, self.headline.number + 1)
            row.to_densest = self.relation(block, self.densest.first_block, self.densest.end_block)
            for side in range(4):
                self.describe_neighbour(position + side - 2 + (side > 1), block, &row.neighbours[side])
            if block.heading_level:
                heading, above = position, &row.own
            row.place = Place(
                since_heading=position - heading if above else FAR,
                heading_score=above.text_score if above else 0,
                heading_level=above.heading_level if above else 0,
                heading_link_share=above.link_share if above else 0,
                share_before=share(size_before, self.page.size),
                prose_before=share(prose_before, self.page.prose_size),
                since_prose=min(position - last_prose, FAR),
                is_repeat=block.wording < wordings_seen,
                prose_since_headline=prose_since,
                linked_headings_since_headline=linked_headings_since,
                people_since_headline=people_since,
            )
            row.page, row.description = page, self.description(block)
            wordings_seen, size_before = max(wordings_seen, block.wording + 1), size_before + block.size
            if is_paragraph(block):
                prose_before, last_prose = prose_before + block.size - block.link_size, position
                prose_since += (block.size - block.link_size) * (position > self.headline.position)
            main_headings += block.heading_level == 1
            if position > self.headline.position and prose_since and block.element.totals.blocks == 1:
                linked_headings_since += block.element.totals.linked_headings
                people_since += block.element.totals.people > 0
        return 0


cdef inline void cover(float* coverage, unsigned int groups, float value) noexcept:
    while groups:
        coverage[lowest_bit(groups)], groups = value, groups & groups - 1


cdef inline bint is_sentence(Block* block) noexcept:
    return block.size - 2 * block.link_size > SENTENCE_SIZE


cdef inline float title_likeness(Block* block) noexcept:
    return share(block.title_words, block.end_word - block.first_word)


cdef int ending(Py_UCS4 char) noexcept:
    """From ending like a teaser (0) to ending like a sentence (5)."""
    if char in "…»›→>]":
        return 0
    if char in ".。।۔։።":
        return 5
    return 4 if char in "!！" else 3 if char in "?？؟" else 2 if char in ":：" else 1


def describe(Layout layout not None, bytes lexicon not None):
    if len(lexicon) != sizeof(Lexicon):
        raise ValueError("The lexicon has the wrong size.")
    cdef Describer describer = Describer(Rows(layout))
    describer.lexicon = <const Lexicon*><const char*>lexicon
    if layout.texts.count:
        describer.inherit()
        describer.survey()
        describer.write_rows()
    return describer.rows
