"""Cuts a page into blocks of text and measures them and the elements around them."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.string cimport memset

from ccrawl_assets.extractors.html.attributes cimport HAS_CLASS, HAS_NAMES
from ccrawl_assets.extractors.html.memory cimport make_room, zeroed
from ccrawl_assets.extractors.html.names cimport *
from ccrawl_assets.extractors.html.node cimport *

from ccrawl_assets.extractors.sift.vocabulary import GROUPS, OFF_SCREEN

cdef enum:
    PARAGRAPH_SIZE = 80
    SPLIT_INLINE_FROM = 300  # a longer inline element with line breaks may hold several paragraphs
    MAX_TOKENS = 24  # of one attribute
    MAX_WORDS = 48  # of one block, which is enough to tell what it is about

assert len(GROUPS) == GROUP_COUNT
cdef NameTable GROUP_WORDS = NameTable({1 << index: words for index, words in enumerate(GROUPS.values())})
cdef unsigned int HIDDEN_GROUP = 1u << list(GROUPS).index("hidden")
cdef frozenset OFF_SCREEN_CLASSES = OFF_SCREEN


cdef inline unsigned short slot_of(unsigned int state) noexcept:
    return (state ^ state >> 16) & (TOKEN_SLOTS - 1)


cdef inline unsigned short pair_before(unsigned short* words, int index) noexcept:
    return slot_of((words[index - 1] * 65599u + words[index]) * 2654435761u)


cdef inline void add_slot(unsigned char* bits, unsigned short slot) noexcept:
    bits[slot >> 3] |= 1 << (slot & 7)


cdef inline bint has_slot(unsigned char* bits, unsigned short slot) noexcept:
    return bits[slot >> 3] >> (slot & 7) & 1


@cython.final
cdef class Counts:
    """Numbers distinct keys from 0, in the order they first appear."""

    def __cinit__(self, int most):
        self.mask = 15
        while self.mask < 2 * most:
            self.mask = 2 * self.mask + 1
        self.keys = <unsigned int*>zeroed(self.mask, sizeof(int))
        self.members = <int*>zeroed(self.mask, sizeof(int))

    def __dealloc__(self):
        PyMem_Free(self.keys)
        PyMem_Free(self.members)

    cdef int index(self, unsigned int key) noexcept:
        cdef unsigned int slot = (key ^ key >> 15) & self.mask
        while self.members[slot] and self.keys[slot] != key:
            slot = (slot + 1) & self.mask
        if not self.members[slot]:
            self.used += 1
            self.keys[slot], self.members[slot] = key, self.used
        return self.members[slot] - 1


cdef bint is_out_of_sight(Node node):
    if node.tag == "select" or node.tag == "textarea":
        return True
    if node.chars == 1 and node.plain_text() in "/+":
        return False  # the line of a stacked fraction, or the sign before one
    return node.chars < 200 and not OFF_SCREEN_CLASSES.isdisjoint(node.get("class").split())


@cython.final
cdef class Layout:
    """Elements and blocks stand in document order. A table, code block or formula is one block."""

    def __init__(self, Node root not None, page):
        self.element_nodes, self.block_nodes = [], []
        self.read_head(page.title, page.slimmed.description)
        self.declared_kind = 2 if "product" in page.slimmed.declared_kind else "article" in page.slimmed.declared_kind
        self.add_element(root, -1)
        self.relate_elements()

    cdef int read_head(self, str title, str description) except -1:
        """Notes the title's words and the description's pairs of words, which the main text tends to repeat."""
        cdef Block scratch
        cdef int index
        memset(&scratch, 0, sizeof(Block))
        self.open_block = &scratch
        self.measure_text(title)
        for index in range(self.word_count):
            add_slot(self.in_title, self.words[index])
        self.word_count = 0
        self.measure_text(description)
        for index in range(1, self.word_count):
            add_slot(self.in_description, pair_before(self.words, index))
        self.open_block, self.word_count = NULL, 0
        return 0

    def __dealloc__(self):
        PyMem_Free(self.elements)
        PyMem_Free(self.blocks)
        PyMem_Free(self.tokens)
        PyMem_Free(self.words)

    cdef int add_element(self, Node node, int parent) except -1:
        cdef int index = self.element_count, outer_heading = self.heading_level
        self.close_block()
        make_room(<void**>&self.elements, &self.rooms[0], index + 1, sizeof(Element))
        self.element_count += 1
        self.element_nodes.append(node)
        cdef Element* element = &self.elements[index]
        memset(element, 0, sizeof(Element))
        element.parent, element.kind, element.first_block = parent, node.kind, self.block_count
        element.first_token, element.signature = self.token_count, HASH_START
        element.groups = self.add_tokens(node.tag, 0, len(node.tag), &element.signature)
        if node.attrs.flags & HAS_CLASS:
            element.groups |= self.add_tokens(
                node.attributes.page, node.attrs.class_start, node.attrs.class_end, &element.signature
            )
        cdef unsigned int unused = 0
        cdef str names
        if node.attrs.flags & HAS_NAMES:
            for name in ("id", "role", "itemprop"):
                names = node.get(name)
                element.groups |= self.add_tokens(names, 0, len(names), &unused)
            if node.get("aria-hidden") == "true":
                element.groups |= HIDDEN_GROUP
        element.end_token = self.token_count
        element.groups = element.groups if parent >= 0 else 0
        if parent >= 0:
            element.depth = self.elements[parent].depth + 1
            element.path = self.elements[parent].path * 31 + element.signature

        if node.kind == TABLE or node.kind >= CODE_BLOCK:
            self.add_to_block(node, index)
        else:
            self.heading_level = int(node.tag[1]) if node.kind == HEADING else outer_heading
            self.in_link += node.kind == LINK
            self.add_children(node, index)
            self.in_link -= node.kind == LINK
            self.heading_level = outer_heading
        self.close_block()
        self.elements[index].end_block = self.block_count
        return 0

    cdef unsigned int add_tokens(self, str names, Py_ssize_t start, Py_ssize_t stop, unsigned int* signature) except? 0:
        """Stores the words of a name such as `postBody main-col`, and returns their groups.

        The signature takes the first name only, and no digits, so that `post odd` and `post even` match.
        """
        if start >= stop:
            return 0
        make_room(<void**>&self.tokens, &self.rooms[1], self.token_count + MAX_TOKENS + 1, sizeof(short))
        cdef unsigned int state = HASH_START, groups = 0
        cdef int limit = self.token_count + MAX_TOKENS
        cdef bint signing = True
        cdef Py_UCS4 char, previous = " "
        cdef int kind = PyUnicode_KIND(names)
        cdef void* data = PyUnicode_DATA(names)
        cdef Py_ssize_t index
        for index in range(start, stop):
            char = PyUnicode_READ(kind, data, index)
            if state != HASH_START and (not is_ascii_letter(char) or (char <= "Z" and previous >= "a")):
                groups |= GROUP_WORDS.get(state)
                self.tokens[self.token_count] = slot_of(state)
                self.token_count += 1
                if signing:
                    signature[0] = signature[0] * 31 + state
                state = HASH_START
                if self.token_count == limit:
                    return groups
                signing &= char != " "
            if is_ascii_letter(char):
                state = hash_step(state, char)
            previous = char
        if state != HASH_START:
            groups |= GROUP_WORDS.get(state)
            self.tokens[self.token_count] = slot_of(state)
            self.token_count += 1
            if signing:
                signature[0] = signature[0] * 31 + state
        return groups

    cdef int add_children(self, Node node, int element) except -1:
        cdef Node child
        cdef bint after_break = False
        for child in node.children:
            if child.dropped:
                continue
            if child.kind == BREAK:
                if after_break:
                    self.close_block()
                elif self.open_block:
                    self.open_block.breaks += 1
                after_break = True
            elif child.kind >= BLOCK or child.kinds_below >> BLOCK:
                if child.chars or child.kind == RULE or child.kinds_below & 1u << IMAGE:
                    self.add_element(child, element)
                else:
                    self.close_block()
                    child.dropped = child.kinds_below & 1u << RULE
            elif child.kind == SPAN and child.chars > SPLIT_INLINE_FROM and child.kinds_below & 1u << BREAK:
                self.add_children(child, element)
            elif child.chars or child.kind == IMAGE or child.kind == CHECKBOX or child.kinds_below & 1u << IMAGE:
                self.add_to_block(child, element)
                after_break = False
        return 0

    cdef int add_to_block(self, Node node, int element) except -1:
        if not self.open_block:
            make_room(<void**>&self.blocks, &self.rooms[2], self.block_count + 1, sizeof(Block))
            self.open_block = &self.blocks[self.block_count]
            self.block_count += 1
            memset(self.open_block, 0, sizeof(Block))
            self.open_block.element, self.open_block.kind = element, self.elements[element].kind
            self.open_block.heading_level = self.heading_level
            self.open_block.first_node, self.open_block.first_word = len(self.block_nodes), self.word_count
        self.block_nodes.append(node)
        return self.measure(node)

    cdef int measure(self, Node node) except -1:
        cdef Block* block = self.open_block
        cdef int kind = node.kind
        cdef unsigned int groups = 0
        if kind == TEXT:
            return self.measure_text(node.text)
        if node.attrs.flags & HAS_CLASS and node.chars:
            groups = GROUP_WORDS.of_words(node.attributes.page, node.attrs.class_start, node.attrs.class_end)
        if (groups & HIDDEN_GROUP or kind == CONTROL) and kind < BLOCK and is_out_of_sight(node):
            node.dropped = True
            block.controls += kind == CONTROL
            return 0
        block.inline_groups |= groups
        block.links += kind == LINK
        block.images += kind == IMAGE
        block.breaks += kind == BREAK or kind == ROW
        block.controls += kind == CONTROL
        self.in_link += kind == LINK
        self.in_strong += kind == STRONG or kind == EMPHASIS
        self.in_control += kind == CONTROL
        if node.text:
            self.measure_text(node.text)
        for child in node.children:
            self.measure(<Node>child)
        self.in_link -= kind == LINK
        self.in_strong -= kind == STRONG or kind == EMPHASIS
        self.in_control -= kind == CONTROL
        return 0

    cdef int measure_text(self, str text) except -1:
        cdef Block* block = self.open_block
        make_room(<void**>&self.words, &self.rooms[3], self.word_count + MAX_WORDS + 1, sizeof(short))
        cdef int size = 0, limit = block.first_word + MAX_WORDS
        cdef unsigned int state = HASH_START, code
        cdef Py_UCS4 char
        cdef bint in_word
        for char in text:
            code = char
            if code - 97u < 26u:
                in_word = True
            elif code <= 32 or code == 0xA0:
                in_word = False
                size -= 1
            elif code < 128:
                in_word = code - 65u < 26u or code - 48u < 10u
                block.capitals += code - 65u < 26u
                block.digits += code - 48u < 10u
                block.stops += char in ".!?"
                block.commas += char in ",;"
                block.currency_signs += char == "$"
                code = 48 if code - 48u < 10u else code
            else:
                in_word = char.isalpha()
                block.capitals += in_word and char.isupper()
                block.stops += char in "。！？؟।۔։።"
                block.commas += char in "，、،；"
                block.currency_signs += char in "£¥" or 0x20A0 <= code <= 0x20BF
                size += 2 * (in_word and (0x3040 <= code < 0xA000 or 0xAC00 <= code < 0xD7B0))
            size += 1
            if self.word_count < limit:
                if in_word:
                    state = hash_step(state, code)
                elif state != HASH_START or char in "©|»›→@[·•%$€":
                    state = hash_step(state, code) if state == HASH_START else state  # such a sign is a word
                    self.words[self.word_count] = slot_of(state)
                    self.word_count += 1
                    state = HASH_START
        if state != HASH_START:
            self.words[self.word_count] = slot_of(state)
            self.word_count += 1
        for char in reversed(text):
            if char > 32 and char not in "\xa0\"'”’»)」":
                block.last_char = char
                break
        block.size += size
        block.link_size += size if self.in_link else 0
        block.strong_size += size if self.in_strong else 0
        block.control_size += size if self.in_control else 0
        return 0

    cdef void close_block(self) noexcept:
        cdef Block* block = self.open_block
        cdef int index
        cdef unsigned short word
        if not block:
            return
        self.open_block = NULL
        block.end_node, block.end_word, block.fingerprint = len(self.block_nodes), self.word_count, block.size
        for index in range(block.first_word, block.end_word):
            word = self.words[index]
            block.fingerprint = block.fingerprint * 65599 + word
            block.title_words += has_slot(self.in_title, word)
            if index > block.first_word:
                block.described_pairs += has_slot(self.in_description, pair_before(self.words, index))
        cdef Totals* totals = &self.elements[block.element].totals
        cdef int plain = block.size - block.link_size
        totals.size += block.size
        totals.link_size += block.link_size
        totals.prose_size += plain if plain >= PARAGRAPH_SIZE and plain > block.link_size else 0
        totals.stops += block.stops
        totals.blocks += block.size > 0
        totals.images += block.images
        totals.headings += block.heading_level > 0
        totals.controls += block.controls

    cdef int relate_elements(self) except -1:
        cdef int index, field, count = self.element_count
        cdef Element* element
        for index in range(count - 1, 0, -1):
            element = &self.elements[index]
            for field in range(<int>(sizeof(Totals) // sizeof(int))):
                (<int*>&self.elements[element.parent].totals)[field] += (<int*>&element.totals)[field]
        cdef Counts families = Counts(count)
        cdef int* sizes = <int*>zeroed(count, sizeof(int))
        for index in range(count):
            element = &self.elements[index]
            field = families.index(element.signature * 8191 + element.parent)
            element.rank, element.repeats = sizes[field], field
            sizes[field] += 1
        for index in range(count):
            element = &self.elements[index]
            element.repeats = sizes[element.repeats]
            element.wider = max(element.parent, 0)
            if self.elements[element.wider].totals.size == element.totals.size:
                element.wider = self.elements[element.wider].wider
        PyMem_Free(sizes)
        return 0

    cdef str text_of(self, int index):
        nodes = self.block_nodes[self.blocks[index].first_node:self.blocks[index].end_node]
        return " ".join([node.plain_text() for node in nodes])

    # For training

    def block_texts(self):
        return [self.text_of(index) for index in range(self.block_count)]

    def block_facts(self):
        """Each block's element, size and word slots."""
        return [
            (block.element, block.size, [word for word in self.words[block.first_word:block.end_word]])
            for block in self.blocks[:self.block_count]
        ]

    def element_facts(self):
        """Each element's parent, path and token slots."""
        return [
            (element.parent, element.path, [token for token in self.tokens[element.first_token:element.end_token]])
            for element in self.elements[:self.element_count]
        ]
