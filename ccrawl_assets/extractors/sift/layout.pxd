cimport cython

from ccrawl_assets.extractors.html.node cimport Node, Tree
from ccrawl_assets.extractors.native.memory cimport Arena, Array, item
from ccrawl_assets.extractors.native.text cimport Text

from .words cimport TOKEN_SLOTS, Signs, Slot, SlotSet

cdef enum:
    PARAGRAPH_SIZE = 80


# Sizes count characters, and a Chinese, Japanese or Korean one as the three letters it is worth.
cdef struct Totals:
    int size
    int link_size
    int prose_size  # in blocks that read as paragraphs
    int stops
    int blocks
    int images
    int headings
    int controls
    int linked_headings  # that lead to another page
    int people, dates  # see `Mention`


cdef struct Element:
    Node* node
    Element* parent  # NULL for the root
    Element* wider  # the nearest ancestor that holds more text, or the root
    int number, depth
    int repeats  # siblings of the same tag and class, itself included
    int rank  # among those
    int first_block, end_block
    int end_element  # the number of the first that is not inside it
    int first_token, end_token
    unsigned int groups
    unsigned int landmarks  # its own, and those of its ancestors
    unsigned int signature
    unsigned int path
    Totals totals


cdef struct Block:
    Element* element
    int number
    int heading_level
    int first_node, end_node
    int first_word, end_word
    int size, link_size, strong_size, control_size
    int links, images, breaks, controls
    int inner_link_size  # in links to a place in the page
    int home_links, outer_links, code_size, small_size
    int title_words, shared_title_words, site_words, described_pairs
    Signs signs
    unsigned int inline_groups
    unsigned int fingerprint
    # Only for a block with text: numbers that it shares with those of the same path, and of the same words.
    int kin, wording, position


cdef enum:
    NAMES_AUTHOR = 1  # by a word such as "author" or "username"
    NAMES_USER = 2  # by a vaguer one
    LINKS_TO_PROFILE = 4
    NAMES_DATE = 8
    IS_PERSON = 7


# A short element whose markup says that it may be a person's name or a date.
cdef struct Mention:
    Node* node
    Element* element
    int block, clues


cdef struct Title:
    SlotSet words
    int count
    Slot first, last


@cython.final
cdef class Layout:
    cdef Tree tree
    cdef Arena arena
    cdef Array elements, blocks
    cdef Array texts  # the blocks that have text; a block's place among them is its position
    cdef Array nodes, tokens, words
    cdef Totals* page
    cdef Array mentions
    cdef Py_ssize_t kin_count
    cdef Title title, shared_title, site_name
    cdef SlotSet in_description
    cdef int declared_kind  # 1 for an article, 2 for a product
    # The state of the walk
    cdef Block* open_block
    cdef int in_link, in_strong, in_control, heading_level

    cdef int read_title(self, str text, Title* title) except -1
    cdef int read_description(self, str description) except -1
    cdef int note_mention(self, Node* node, Element* element) except -1
    cdef void note_link(self, Node* link) noexcept
    cdef int add_element(self, Node* node, Element* parent) except -1
    cdef int name_element(self, Element* element) except -1
    cdef int add_children(self, Node* node, Element* element) except -1
    cdef int add_to_block(self, Node* node, Element* element) except -1
    cdef int measure(self, Node* node) except -1
    cdef int measure_code(self, Node* node) except -1
    cdef int measure_text(self, Text text) except -1
    cdef void add_size(self, int size) noexcept
    cdef bint is_out_of_sight(self, Node* node) except -1
    cdef int close_block(self) except -1
    cdef int relate_elements(self) except -1
    cdef int relate_texts(self) except -1
    cdef str text_of(self, Block* block)


cdef inline Element* element_at(Layout layout, Py_ssize_t number) except NULL:
    return <Element*>item(&layout.elements, number)


cdef inline Block* block_at(Layout layout, Py_ssize_t number) except NULL:
    return <Block*>item(&layout.blocks, number)


cdef inline Block* text_at(Layout layout, Py_ssize_t position) except NULL:
    return (<Block**>item(&layout.texts, position))[0]


cdef inline Node* node_at(Layout layout, Py_ssize_t index) except NULL:
    return (<Node**>item(&layout.nodes, index))[0]


cdef inline Mention* mention_at(Layout layout, Py_ssize_t index) except NULL:
    return <Mention*>item(&layout.mentions, index)


cdef inline Element* container_of(Block* block) noexcept:
    """The nearest element that holds other text too."""
    return block.element if block.element.totals.blocks > 1 else block.element.wider


cdef inline bint is_paragraph(Block* block) noexcept:
    return block.size - block.link_size >= PARAGRAPH_SIZE and block.size > 2 * block.link_size


cdef inline float share(double part, double whole) noexcept:
    return part / whole if whole > 0 else 0


cdef inline int blocks_away(Block* block, int first_block, int end_block) noexcept:
    """Negative before these blocks, and zero among them."""
    return block.number - first_block if block.number < first_block else max(0, block.number - end_block + 1)


cdef inline unsigned int groups_above(Block* block, Element* limit) noexcept:
    """Of its element and those around that, up to `limit` and without it."""
    cdef unsigned int groups = 0
    cdef Element* element = block.element
    while element and element != limit:
        groups, element = groups | element.groups, element.parent
    return groups


cdef inline bint encloses(Element* outer, Element* inner) noexcept:
    return outer.first_block <= inner.first_block and inner.end_block <= outer.end_block
