# What we use of lexbor, the HTML5 parser inside selectolax. lexbor.pyx finds the functions and checks the layouts.

cdef enum:
    ELEMENT_NODE = 1
    TEXT_NODE = 3
    COMMENT_NODE = 8
    END_TAG = 1  # bits of a token's type
    SELF_CLOSING = 2
    WITHOUT_EVENTS = 1  # a document's option

cdef struct DomNode:
    char opaque

# The first fields of the parser's own structs, for which lexbor has no functions.

cdef struct TokenAttribute:
    void* unused[5]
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

cdef struct String:
    const unsigned char* data
    size_t size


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

    void* (*destroy_document)(DomNode*) noexcept
    DomNode* (*body)(DomNode*) noexcept
    unsigned int (*serialize)(DomNode*, String*) noexcept
    DomNode* (*parent)(DomNode*) noexcept
    DomNode* (*first_child)(DomNode*) noexcept
    DomNode* (*last_child)(DomNode*) noexcept
    DomNode* (*next)(DomNode*) noexcept
    DomNode* (*previous)(DomNode*) noexcept
    int (*type)(DomNode*) noexcept
    size_t (*tag_id)(DomNode*) noexcept
    const unsigned char* (*tag_name)(DomNode*, size_t*) noexcept
    const unsigned char* (*text_content)(DomNode*, size_t*) noexcept
    void* (*first_attribute)(DomNode*) noexcept
    void* (*next_attribute)(void*) noexcept
    const unsigned char* (*attribute_name)(void*, size_t*) noexcept
    const unsigned char* (*attribute_value)(void*, size_t*) noexcept


cdef Functions lexbor

cdef size_t tag_id_of(str name) except? 0
