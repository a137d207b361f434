# What we use of lexbor, the HTML5 parser inside selectolax. lexbor.pyx finds the functions and checks the layouts.

cdef enum:
    ELEMENT_NODE = 1
    TEXT_NODE = 3
    COMMENT_NODE = 8
    END_TAG = 1  # bits of a token's type
    SELF_CLOSING = 2
    WITHOUT_EVENTS = 1  # a document's option
    HTML_NAMESPACE = 2
    ELEMENT_SIZE = 192  # or less

# The first fields of lexbor's structs. It has no functions for most, and a call for each would take longer than a walk.

cdef struct String:
    const unsigned char* data
    size_t size

cdef struct DomNode:
    void* events
    size_t tag_id  # or an attribute's name
    void* prefix
    size_t namespace
    DomNode* document
    DomNode* next
    DomNode* previous
    DomNode* parent
    DomNode* first_child
    DomNode* last_child
    void* user
    int type

cdef struct DomText:
    DomNode node
    String content

cdef struct DomAttribute:
    DomNode node
    void* unused[2]
    String* value
    DomNode* owner
    DomAttribute* next

cdef struct DomElement:
    DomNode node
    void* unused[3]
    DomAttribute* first_attribute

cdef struct TokenAttribute:
    void* unused[2]
    const void* value_start  # NULL where it has none
    void* value_end
    void* name
    const unsigned char* value
    size_t value_size
    TokenAttribute* next

cdef struct Token:
    void* unused[2]
    const unsigned char* text_start
    const unsigned char* text_end
    TokenAttribute* first_attribute
    void* more_unused[3]
    size_t tag_id
    int type

cdef struct Names:
    void* entries

cdef struct Tokenizer

ctypedef Token* (*TokenHandler)(Tokenizer*, Token*, void*) noexcept

ctypedef const unsigned char* (*State)(Tokenizer*, const unsigned char*, const unsigned char*) noexcept

cdef struct Tokenizer:
    State state
    State state_return
    TokenHandler handler
    void* handler_context
    Names* tag_names
    Names* attribute_names
    void* text_memory

cdef struct Stack:
    DomNode** nodes
    size_t room, length

cdef struct TreeBuilder:
    Tokenizer* tokenizer
    DomNode* document
    void* unused[2]
    Stack* open_elements
    Stack* formatting
    void* more_unused[4]
    unsigned char foster_parenting, frameset_ok, scripting
    void* mode


cdef struct Functions:
    void* (*create_parser)() noexcept
    unsigned int (*init_parser)(void*) noexcept
    void* (*destroy_parser)(void*) noexcept
    void (*set_scripting)(void*, unsigned char) noexcept
    void (*set_options)(void*, unsigned int) noexcept
    Tokenizer* (*tokenizer)(void*) noexcept
    TreeBuilder* (*tree_builder)(void*) noexcept
    DomNode* (*begin)(void*) noexcept
    unsigned int (*feed)(void*, const unsigned char*, size_t) noexcept
    unsigned int (*end)(void*) noexcept

    void* in_body  # modes of the tree builder
    void* in_cell
    State data_state  # in which the tokenizer is between two tokens
    State script_state, style_state  # in which the tokenizer starts on the content of those elements
    Names* (*tag_names)(Tokenizer*) noexcept
    size_t (*count_entries)(void*) noexcept
    size_t (*tag_id_by_name)(Names*, const char*, size_t) noexcept
    TokenAttribute* (*token_attribute)(Tokenizer*, Token*, const char*, size_t) noexcept
    DomNode* (*formatting_marker)() noexcept
    void (*delete_from_stack)(Stack*, size_t, size_t) noexcept
    DomNode* (*insertion_place)(TreeBuilder*, DomNode*, int*) noexcept
    DomNode* (*create_comment)(DomNode*, const char*, size_t) noexcept
    void (*remove)(DomNode*) noexcept
    void (*insert_before)(DomNode*, DomNode*) noexcept
    void (*insert_after)(DomNode*, DomNode*) noexcept

    void* (*allocate)(void*, size_t) noexcept
    void* (*destroy_document)(DomNode*) noexcept
    DomNode* (*body)(DomNode*) noexcept
    unsigned int (*serialize)(DomNode*, String*) noexcept
    const unsigned char* (*tag_name)(DomNode*, size_t*) noexcept
    const unsigned char* (*text_content)(DomNode*, size_t*) noexcept
    const unsigned char* (*attribute_name)(DomAttribute*, size_t*) noexcept


cdef Functions lexbor
cdef size_t TEXT_ID
# The name of an attribute that no page can have, as tokens and as nodes hold it.
cdef void* PRIVATE_NAME
cdef size_t PRIVATE_ID

cdef size_t tag_id_of(str name) except? 0
