"""Adds a plain token to lexbor's tree where HTML's rules ask for no more than to open, to append or to close."""

from libc.string cimport memcpy, memset

from .lexbor cimport *
from .tags cimport *

cdef size_t ITEM_ID = tag_id_of("li"), PARAGRAPH_ID = tag_id_of("p")
cdef DomNode* MARKER = lexbor.formatting_marker()


cdef bint build_plain(TreeBuilder* builder, Token* token, PlainMarkup markup) except -1:
    """False where it leaves the token to the tree builder."""
    cdef Stack* stack = builder.open_elements
    # lexbor frees nodes only for a frameset, and must not free these.
    if builder.mode not in (lexbor.in_body, lexbor.in_cell) or builder.frameset_ok or stack.length == stack.room:
        return False
    cdef DomNode* current = stack.nodes[stack.length - 1]
    cdef DomNode* node
    cdef void* copy
    cdef size_t size
    if current.namespace != HTML_NAMESPACE or facts_of(current.tag_id).tag == TAG_TEMPLATE:
        return False
    if token.type == END_TAG:
        return token.tag_id == current.tag_id and close(builder, current)
    if token.tag_id == TEXT_ID:
        if must_reopen(builder) or (current.last_child != NULL and current.last_child.type == TEXT_NODE):
            return False
        size = token.text_end - token.text_start
        copy = lexbor.allocate(builder.tokenizer.text_memory, size + 1)  # lexbor may add to the text
        if not copy:
            raise MemoryError
        node = append(current, markup.room(sizeof(DomText)), sizeof(DomText), TEXT_ID, TEXT_NODE)
        (<DomText*>node).content = String(<unsigned char*>memcpy(copy, token.text_start, size), size)
        return True
    if not only_opens(builder, current, token.tag_id):
        return False
    node = append(current, markup.room(ELEMENT_SIZE), ELEMENT_SIZE, token.tag_id, ELEMENT_NODE)
    node.user, stack.nodes[stack.length] = markup.attributes, node
    stack.length += 1
    return True


cdef inline DomNode* append(DomNode* parent, void* room, size_t size, size_t tag_id, int node_type) noexcept:
    cdef DomNode* node = <DomNode*>memset(room, 0, size)
    node.tag_id, node.namespace, node.document, node.type = tag_id, HTML_NAMESPACE, parent.document, node_type
    node.parent, node.previous = parent, parent.last_child
    if parent.last_child:
        parent.last_child.next = node
    else:
        parent.first_child = node
    parent.last_child = node
    return node


cdef inline bint close(TreeBuilder* builder, DomNode* current) noexcept:
    cdef Stack* formatting = builder.formatting
    if formatting.length and formatting.nodes[formatting.length - 1] == current:
        formatting.length -= 1
    elif not (current.tag_id >= KNOWN_IDS or facts_of(current.tag_id).traits & (PLAIN_INLINE | PLAIN_BLOCK)):
        return False
    builder.open_elements.length -= 1
    return True


cdef inline bint only_opens(TreeBuilder* builder, DomNode* current, size_t tag_id) noexcept:
    """A block may also end a paragraph, an item or a heading."""
    cdef TagFacts* facts = facts_of(tag_id)
    cdef size_t level
    if tag_id >= KNOWN_IDS or facts.traits & PLAIN_INLINE:
        return not must_reopen(builder)
    if not facts.traits & PLAIN_BLOCK or facts.kind == facts_of(current.tag_id).kind == HEADING:
        return False
    for level in range(builder.open_elements.length):
        if builder.open_elements.nodes[level].tag_id == PARAGRAPH_ID:
            return False
    return tag_id != ITEM_ID or facts_of(current.tag_id).kind == LIST


cdef inline bint must_reopen(TreeBuilder* builder) noexcept:
    """Whether formatting that was left unclosed is to go on in what comes next."""
    cdef Stack* formatting = builder.formatting
    cdef size_t level = builder.open_elements.length
    if not formatting.length or formatting.nodes[formatting.length - 1] == MARKER:
        return False
    while level and builder.open_elements.nodes[level - 1] != formatting.nodes[formatting.length - 1]:
        level -= 1
    return level == 0
