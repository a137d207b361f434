from ccrawl_assets.extractors.native.memory cimport Arena, Array, item
from ccrawl_assets.extractors.native.text cimport Text

cdef enum:
    GROUP_COUNT = 32
    TOKEN_SLOTS = 65536
    MAX_WORDS = 48  # of one block, which is enough to tell what it is about

ctypedef unsigned short Slot  # a word's place in the lexicon


cdef struct SlotSet:
    unsigned char bits[TOKEN_SLOTS >> 3]


cdef struct Signs:
    int capitals, digits, stops, commas, currencies
    Py_UCS4 last


cdef inline Slot slot_at(Array* slots, Py_ssize_t index) except? 0:
    return (<Slot*>item(slots, index))[0]


cdef inline void add_slot(SlotSet* slots, Slot slot) noexcept:
    slots.bits[slot >> 3] |= 1 << (slot & 7)


cdef inline bint has_slot(SlotSet* slots, Slot slot) noexcept:
    return slots.bits[slot >> 3] >> (slot & 7) & 1


cdef inline Slot slot_of(unsigned int state) noexcept:
    return (state ^ state >> 16) & (TOKEN_SLOTS - 1)


cdef inline bint is_long_word(Slot slot) noexcept:
    """Short words are mostly grammar, and long ones tell the topic."""
    return slot & 1


cdef inline Slot pair_of(Slot first, Slot second) noexcept:
    return slot_of((first * 65599u + second) * 2654435761u)


cdef Slot sign_slot(Py_UCS4 sign) noexcept
cdef unsigned int group_bits(str names) except? 0
cdef unsigned int groups_in(Text names) noexcept
cdef unsigned int add_tokens(Text names, Arena arena, Array* tokens, unsigned int* signature) except? 0
cdef int add_words(Text text, Arena arena, Array* words, int most) except -1
cdef int count_signs(Text text, Signs* signs) noexcept
