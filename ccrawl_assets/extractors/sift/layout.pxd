from ccrawl_assets.extractors.html.node cimport Node

cdef enum:
    GROUP_COUNT = 32
    TOKEN_SLOTS = 65536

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


cdef struct Element:
    int parent
    int wider  # the nearest ancestor that holds more text
    int depth
    int kind
    int repeats  # siblings of the same tag and class, itself included
    int rank  # among those
    int first_block, end_block
    int first_token, end_token
    unsigned int groups
    unsigned int signature
    unsigned int path
    Totals totals


cdef struct Block:
    int element
    int kind
    int heading_level
    int first_node, end_node
    int first_word, end_word
    int size, link_size, strong_size, control_size
    int links, images, breaks, controls
    int currency_signs, stops, commas, digits, capitals, title_words, described_pairs
    unsigned int inline_groups
    unsigned int fingerprint
    Py_UCS4 last_char


cdef class Layout:
    cdef Element* elements
    cdef Block* blocks
    cdef unsigned short* tokens
    cdef unsigned short* words
    cdef readonly int element_count, block_count
    cdef int token_count, word_count
    cdef Py_ssize_t rooms[4]
    cdef list element_nodes, block_nodes
    cdef unsigned char in_title[TOKEN_SLOTS >> 3]
    cdef unsigned char in_description[TOKEN_SLOTS >> 3]
    cdef int declared_kind  # 1 for an article, 2 for a product
    # The state of the walk
    cdef Block* open_block
    cdef int in_link, in_strong, in_control, heading_level

    cdef int read_head(self, str title, str description) except -1
    cdef int add_element(self, Node node, int parent) except -1
    cdef unsigned int add_tokens(self, str names, Py_ssize_t start, Py_ssize_t stop, unsigned int* signature) except? 0
    cdef int add_children(self, Node node, int element) except -1
    cdef int add_to_block(self, Node node, int element) except -1
    cdef int measure(self, Node node) except -1
    cdef int measure_text(self, str text) except -1
    cdef void close_block(self) noexcept
    cdef str text_of(self, int index)
    cdef int relate_elements(self) except -1


cdef class Counts:
    cdef unsigned int* keys
    cdef int* members
    cdef int mask
    cdef int used

    cdef int index(self, unsigned int key) noexcept
