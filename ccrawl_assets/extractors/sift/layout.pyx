"""Cuts a page into blocks of text and measures them and the elements around them."""

cimport cython

from ccrawl_assets.extractors.html.dom cimport attribute, tag_name
from ccrawl_assets.extractors.html.lexbor cimport tag_id_of
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport push
from ccrawl_assets.extractors.native.names cimport HASH_START, NameTable, name_hash
from ccrawl_assets.extractors.native.numbering cimport *
from ccrawl_assets.extractors.native.text cimport *

from .words cimport *

from ccrawl_assets.extractors.sift.vocabulary import (
    AUTHOR_WORDS, DATE_WORDS, LANDMARKS, OFF_SCREEN, PROFILE_WORDS, USER_WORDS
)

cdef enum:
    MAX_UNSEEN_CHARS = 200  # in a label for screen readers
    SPLIT_INLINE_FROM = 300  # a longer inline element with line breaks may hold several paragraphs
    MAX_MENTION_CHARS = 120
    MAX_NAME_CHARS = 40

cdef unsigned int HIDDEN_GROUP = group_bits("hidden")
cdef NameTable CLUE_WORDS = NameTable({NAMES_AUTHOR: AUTHOR_WORDS, NAMES_USER: USER_WORDS, NAMES_DATE: DATE_WORDS})
cdef NameTable ADDRESS_WORDS = NameTable({LINKS_TO_PROFILE: PROFILE_WORDS})
cdef NameTable LANDMARK_NAMES = NameTable({1 << index: names for index, names in enumerate(LANDMARKS.values())})
cdef size_t SMALL_ID = tag_id_of("small")
cdef frozenset OFF_SCREEN_CLASSES = OFF_SCREEN


@cython.final
cdef class Layout:
    """Elements and blocks stand in document order. A table, code block or formula is one block."""

    def __cinit__(self, Tree tree not None, declared):
        self.tree, self.arena = tree, Arena()
        # Room for the most that there can be, so that none of them ever moves.
        self.elements = self.arena.empty(tree.node_count, sizeof(Element))
        self.blocks = self.arena.empty(tree.node_count, sizeof(Block))
        self.nodes = self.arena.empty(tree.node_count, sizeof(Node*))
        self.tokens = self.arena.empty(2 * tree.node_count, sizeof(Slot))
        self.words = self.arena.empty(2 * tree.node_count, sizeof(Slot))
        self.mentions = self.arena.empty(2 * tree.node_count, sizeof(Mention))
        self.read_title(declared.title, &self.title)
        self.read_title(declared.shared_title, &self.shared_title)
        self.read_title(declared.site_name, &self.site_name)
        self.read_description(declared.description)
        kind = declared.open_graph_type
        self.declared_kind = 2 if "product" in kind else "article" in kind
        self.add_element(tree.root, NULL)
        self.page = &element_at(self, 0).totals
        self.relate_elements()
        self.relate_texts()

    cdef int read_title(self, str text, Title* title) except -1:
        cdef Py_ssize_t index
        add_words(self.tree.own(text), self.arena, &self.words, MAX_WORDS)
        for index in range(self.words.count):
            add_slot(&title.words, slot_at(&self.words, index))
        if self.words.count:
            title.first, title.last = slot_at(&self.words, 0), slot_at(&self.words, self.words.count - 1)
        title.count, self.words.count = self.words.count, 0
        return 0

    cdef int read_description(self, str description) except -1:
        """Notes its pairs of words, which the main text tends to repeat."""
        cdef Py_ssize_t index
        add_words(self.tree.own(description), self.arena, &self.words, MAX_WORDS)
        for index in range(1, self.words.count):
            add_slot(&self.in_description, pair_of(slot_at(&self.words, index - 1), slot_at(&self.words, index)))
        self.words.count = 0
        return 0

    cdef int add_element(self, Node* node, Element* parent) except -1:
        cdef int outer_heading = self.heading_level
        self.close_block()
        cdef Element* element = <Element*>push(&self.elements, sizeof(Element))
        element.node, element.parent, element.number = node, parent, self.elements.count - 1
        element.first_block = self.blocks.count
        self.name_element(element)
        self.note_mention(node, element)
        if parent:
            element.depth, element.path = parent.depth + 1, parent.path * 31 + element.signature
        else:
            element.groups = 0
        if node.kind == TABLE or node.kind >= CODE_BLOCK:
            self.add_to_block(node, element)
        else:
            self.heading_level = heading_level(node) or outer_heading
            self.in_link += node.kind == LINK
            self.add_children(node, element)
            self.in_link -= node.kind == LINK
            self.heading_level = outer_heading
        self.close_block()
        element.end_block, element.end_element = self.blocks.count, self.elements.count
        return 0

    cdef int name_element(self, Element* element) except -1:
        cdef Node* node = element.node
        cdef Text tag = constant(b"pre") if node.kind == CODE_BLOCK else tag_name(node.element)
        cdef unsigned int no_signature = 0
        element.first_token, element.signature = self.tokens.count, HASH_START
        element.groups = add_tokens(tag, self.arena, &self.tokens, &element.signature)
        element.landmarks = element.parent.landmarks if element.parent else 0
        element.landmarks |= LANDMARK_NAMES.get(name_hash(tag))
        if node.attributes & HAS_ROLE:
            element.landmarks |= LANDMARK_NAMES.of_words(attribute(node.element, b"role"))
        if node.classes.size:
            element.groups |= add_tokens(node.classes, self.arena, &self.tokens, &element.signature)
        if node.attributes & HAS_NAMES:
            element.groups |= add_tokens(attribute(node.element, b"id"), self.arena, &self.tokens, &no_signature)
            element.groups |= add_tokens(attribute(node.element, b"role"), self.arena, &self.tokens, &no_signature)
            element.groups |= add_tokens(attribute(node.element, b"itemprop"), self.arena, &self.tokens, &no_signature)
            element.groups |= HIDDEN_GROUP * equals(attribute(node.element, b"aria-hidden"), b"true")
        element.end_token = self.tokens.count
        return 0

    cdef int add_children(self, Node* node, Element* element) except -1:
        cdef Node* child = node.first
        cdef bint after_break = False
        while child:
            if child.dropped:
                pass
            elif child.kind == BREAK:
                if after_break:
                    self.close_block()
                elif self.open_block:
                    self.open_block.breaks += 1
                after_break = True
            elif child.kind >= BLOCK or holds_blocks(child):
                if child.chars or child.kind == RULE or holds(child, IMAGE):
                    self.add_element(child, element)
                else:
                    self.close_block()
                    child.dropped = holds(child, RULE)
            elif child.kind == SPAN and child.chars > SPLIT_INLINE_FROM and holds(child, BREAK):
                self.add_children(child, element)
            elif child.chars or child.kind == IMAGE or child.kind == CHECKBOX or holds(child, IMAGE):
                self.add_to_block(child, element)
                after_break = False
            child = child.next
        return 0

    cdef int add_to_block(self, Node* node, Element* element) except -1:
        cdef Block* block
        if not self.open_block:
            block = self.open_block = <Block*>push(&self.blocks, sizeof(Block))
            block.element, block.number, block.heading_level = element, self.blocks.count - 1, self.heading_level
            block.first_node, block.first_word = self.nodes.count, self.words.count
        (<Node**>push(&self.nodes, sizeof(Node*)))[0] = node
        return self.measure(node)

    cdef int measure(self, Node* node) except -1:
        cdef Block* block = self.open_block
        cdef int kind = node.kind
        if kind == CODE_BLOCK:
            return self.measure_code(node.source)
        if kind == TEXT or kind == MATH or kind == MATH_BLOCK:
            if node.text.size:
                return self.measure_text(node.text)
            self.add_size(node.chars)  # a formula that is not converted yet
            return 0
        cdef unsigned int groups = groups_in(node.classes) if node.classes.size and node.chars else 0
        if (groups & HIDDEN_GROUP or kind == CONTROL) and kind < BLOCK and self.is_out_of_sight(node):
            node.dropped = True
            block.controls += kind == CONTROL
            return 0
        if kind < BLOCK:
            self.note_mention(node, block.element)
        if kind == LINK:
            self.note_link(node)
        block.inline_groups |= groups
        block.links += kind == LINK
        if kind == SPAN and node.element and node.element.tag_id == SMALL_ID:
            block.small_size += node.chars
        block.code_size += node.chars if kind == CODE else 0
        block.images += kind == IMAGE
        block.breaks += kind == BREAK or kind == ROW
        block.controls += kind == CONTROL
        self.in_link += kind == LINK
        self.in_strong += kind == STRONG or kind == EMPHASIS
        self.in_control += kind == CONTROL
        cdef Node* child = node.first
        while child:
            self.measure(child)
            child = child.next
        self.in_link -= kind == LINK
        self.in_strong -= kind == STRONG or kind == EMPHASIS
        self.in_control -= kind == CONTROL
        return 0

    cdef int note_mention(self, Node* node, Element* element) except -1:
        if not (node.attributes or node.tag == TAG_TIME) or not 0 < node.chars <= MAX_MENTION_CHARS:
            return 0
        cdef int clues = NAMES_DATE * (node.tag == TAG_TIME)
        if node.classes.size:
            clues |= CLUE_WORDS.of_words(node.classes)
        if node.attributes & HAS_NAMES:
            clues |= CLUE_WORDS.of_words(attribute(node.element, b"itemprop"))
            clues |= CLUE_WORDS.of_words(attribute(node.element, b"id"))
        if node.kind == LINK and node.chars <= MAX_NAME_CHARS:
            address = part(attribute(node.element, b"href"), 0, 100)
            clues |= ADDRESS_WORDS.read_words(address)
            clues |= LINKS_TO_PROFILE * (starts_with(address, b"/~") or starts_with(address, b"/@"))
        if clues:
            block = self.open_block.number if self.open_block else self.blocks.count
            (<Mention*>push(&self.mentions, sizeof(Mention)))[0] = Mention(node, element, block, clues)
            element.totals.people += clues & IS_PERSON != 0
            element.totals.dates += clues & NAMES_DATE != 0
        return 0

    cdef void note_link(self, Node* link) noexcept:
        cdef Text address = attribute(link.element, b"href")
        cdef Py_ssize_t path = find(address, b"/", 8) if starts_with(address, b"http") else 0
        self.open_block.inner_link_size += link.chars if contains(address, b"#") else 0
        self.open_block.outer_links += path > 0
        self.open_block.home_links += address.size - path <= 1 and byte_at(address, 0) != b"#"

    cdef int measure_code(self, Node* node) except -1:
        """Its text alone: a highlighter's links and classes say nothing about the block."""
        cdef Node* child = node.source if node.source else node.first
        if node.chars and node.text.size:
            self.measure_text(node.text)
        while child:
            self.measure_code(child)
            child = child.next
        return 0

    cdef int measure_text(self, Text text) except -1:
        cdef int room = MAX_WORDS - (self.words.count - self.open_block.first_word)
        if room > 0:
            add_words(text, self.arena, &self.words, room)
        self.add_size(count_signs(text, &self.open_block.signs))
        return 0

    cdef void add_size(self, int size) noexcept:
        cdef Block* block = self.open_block
        block.size += size
        block.link_size += size if self.in_link else 0
        block.strong_size += size if self.in_strong else 0
        block.control_size += size if self.in_control else 0

    cdef bint is_out_of_sight(self, Node* node) except -1:
        if node.tag == TAG_SELECT or node.tag == TAG_TEXTAREA:
            return True
        if not node.classes.size or node.chars >= MAX_UNSEEN_CHARS:
            return False
        if node.chars == 1 and self.tree.plain_text(node) in "/+":
            return False  # the line of a stacked fraction, or the sign before one
        return not OFF_SCREEN_CLASSES.isdisjoint(decoded(node.classes).split())

    cdef int close_block(self) except -1:
        cdef Block* block = self.open_block
        cdef Py_ssize_t index
        cdef Slot word, previous = 0
        if not block:
            return 0
        self.open_block = NULL
        block.end_node, block.end_word, block.fingerprint = self.nodes.count, self.words.count, block.size
        for index in range(block.first_word, block.end_word):
            word = slot_at(&self.words, index)
            block.fingerprint = block.fingerprint * 65599 + word
            block.title_words += has_slot(&self.title.words, word)
            block.shared_title_words += has_slot(&self.shared_title.words, word)
            block.site_words += has_slot(&self.site_name.words, word)
            if index > block.first_word:
                block.described_pairs += has_slot(&self.in_description, pair_of(previous, word))
            previous = word
        add_totals(&block.element.totals, Totals(
            size=block.size,
            link_size=block.link_size,
            prose_size=block.size - block.link_size if is_paragraph(block) else 0,
            stops=block.signs.stops,
            blocks=block.size > 0,
            images=block.images,
            headings=block.heading_level > 0,
            controls=block.controls,
            linked_headings=block.heading_level > 0 and 2 * (block.link_size - block.inner_link_size) > block.size,
            people=0,
            dates=0,
        ))
        return 0

    cdef int relate_elements(self) except -1:
        cdef Py_ssize_t number, count = self.elements.count
        cdef Numbering families = new_numbering(self.arena, count)
        cdef Array sizes = self.arena.zeroed(count, sizeof(int))
        cdef Element* element
        for number in range(count - 1, 0, -1):
            element = element_at(self, number)
            add_totals(&element.parent.totals, element.totals)
        for number in range(count):
            element = element_at(self, number)
            # Until the next loop, `repeats` holds the family's number.
            element.repeats = number_of(&families, element.signature * 8191 + (element.parent.number if number else -1))
            element.rank = (<int*>item(&sizes, element.repeats))[0]
            (<int*>item(&sizes, element.repeats))[0] += 1
        for number in range(count):
            element = element_at(self, number)
            element.repeats = (<int*>item(&sizes, element.repeats))[0]
            element.wider = element.parent if number else element
            if element.wider.totals.size == element.totals.size:
                element.wider = element.wider.wider
        return 0

    cdef int relate_texts(self) except -1:
        cdef Numbering paths = new_numbering(self.arena, self.page.blocks)
        cdef Numbering wordings = new_numbering(self.arena, self.page.blocks)
        cdef Py_ssize_t number
        cdef Block* block
        self.texts = self.arena.empty(self.page.blocks, sizeof(Block*))
        for number in range(self.blocks.count):
            block = block_at(self, number)
            if block.size:
                block.kin = number_of(&paths, block.element.path)
                block.wording = number_of(&wordings, block.fingerprint)
                block.position = self.texts.count
                (<Block**>push(&self.texts, sizeof(Block*)))[0] = block
        self.kin_count = paths.used
        return 0

    cdef str text_of(self, Block* block):
        return " ".join([self.tree.plain_text(node_at(self, at)) for at in range(block.first_node, block.end_node)])

    # For training

    def block_facts(self):
        """The text, element, word slots and heading level of each block that has text."""
        cdef Block* block
        facts = []
        for position in range(self.texts.count):
            block = text_at(self, position)
            words = [slot_at(&self.words, index) for index in range(block.first_word, block.end_word)]
            facts.append((self.text_of(block), block.element.number, words, block.heading_level))
        return facts

    def element_facts(self):
        """Each element's parent, path and token slots."""
        cdef Element* element
        facts = []
        for number in range(self.elements.count):
            element = element_at(self, number)
            tokens = [slot_at(&self.tokens, index) for index in range(element.first_token, element.end_token)]
            facts.append((element.parent.number if number else -1, element.path, tokens))
        return facts


cdef inline void add_totals(Totals* totals, Totals more) noexcept:
    totals.size += more.size
    totals.link_size += more.link_size
    totals.prose_size += more.prose_size
    totals.stops += more.stops
    totals.blocks += more.blocks
    totals.images += more.images
    totals.headings += more.headings
    totals.controls += more.controls
    totals.linked_headings += more.linked_headings
    totals.people += more.people
    totals.dates += more.dates
