from .lexbor cimport DomNode

# What a node is to a reader.
cpdef enum Kind:
    # Inline
    TEXT
    EMAIL_FIELD  # no node, but those around one say that they hold it
    SPAN
    LINK
    STRONG
    EMPHASIS
    STRIKE
    SCRIPT  # superscript or subscript
    CODE
    MATH
    IMAGE
    BREAK
    CHECKBOX
    CONTROL  # a button or an option: its text stands apart from its neighbours
    # Blocks
    BLOCK
    HEADING
    LIST
    ITEM
    TERM
    QUOTE
    TABLE  # data tables only
    ROW
    CELL
    PREFORMATTED  # until it is made a code block
    CODE_BLOCK
    MATH_BLOCK
    RULE
    # Not in the tree
    UNSEEN

# The tags that compiled code asks for by name.
cpdef enum Tag:
    TAG_OTHER
    TAG_CUSTOM  # with a hyphen in its name
    TAG_H1
    TAG_H2
    TAG_H3
    TAG_H4
    TAG_H5
    TAG_H6
    TAG_A
    TAG_ASIDE
    TAG_BASE
    TAG_BUTTON
    TAG_CAPTION
    TAG_CODE
    TAG_DIALOG
    TAG_DL
    TAG_FOOTER
    TAG_LABEL
    TAG_LINK
    TAG_META
    TAG_NAV
    TAG_NOSCRIPT
    TAG_OL
    TAG_P
    TAG_RT
    TAG_SCRIPT
    TAG_SELECT
    TAG_SPAN
    TAG_STYLE
    TAG_SUP
    TAG_SVG
    TAG_TD
    TAG_TEMPLATE
    TAG_TEXTAREA
    TAG_TFOOT
    TAG_TH
    TAG_THEAD
    TAG_TIME
    TAG_TITLE

# How the parser treats a tag.
cdef enum:
    VOID = 1
    RAW_TEXT = 2  # its content is not markup
    FORMATTING = 4  # reopened in each later paragraph until it is closed
    WRAPPER = 8  # only groups or styles its content
    SELF_ENDING = 16  # the next of its kind ends it
    TABLE_PART = 32  # text inside it is moved before the table
    WHOLE_PAGE = 64
    STEERS_PARSING = 128  # through an attribute, or as a form in a table, which is never open
    PLAIN_INLINE = 256  # no rule names it
    PLAIN_BLOCK = 512  # it starts and ends no scope, mode or formatting
    ATTRIBUTES_MATTER = FORMATTING | WHOLE_PAGE | STEERS_PARSING  # the tree builder reads, compares or merges them

    KNOWN_IDS = 512  # lexbor numbers HTML's tags below this


cdef struct TagFacts:
    Tag tag
    Kind kind
    unsigned int traits


cdef TagFacts FACTS[KNOWN_IDS]


cdef inline TagFacts* facts_of(size_t tag_id) noexcept:
    return &FACTS[tag_id if tag_id < KNOWN_IDS else 0]


cdef Kind kind_of_custom(DomNode* element) noexcept
