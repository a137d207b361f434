"""Parses a page as a browser does, in time and memory that grow no faster than the page.

HTML5 parsing is quadratic in several things that a page controls. So each token passes a guard on its way from
lexbor's tokenizer to its tree builder. An ordinary page passes untouched.
"""

cimport cython
from libc.string cimport memset

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item, push
from ccrawl_assets.extractors.native.text cimport *

from .components cimport assemble
from .dom cimport Attribute, Attributes, Dom, value_among
from .lexbor cimport *
from .plain_markup cimport PlainMarkup
from .plain_tree cimport build_plain
from .tags cimport *

from ccrawl_assets.support.errors import PageRefused

cdef enum:
    # Past these depths a tag is left out, and its content kept. What matters more to the text may go deeper.
    WRAPPER_DEPTH = 256
    STRUCTURE_DEPTH = 320
    LAST_DEPTH = 384  # for items, cells and what hides its content
    NESTING_LIMIT = 100000
    END_TAG_SEARCH = 32  # how far an end tag looks for its start among the tags that were left out

    MAX_UNCLOSED_FORMATTING = 24  # in one cell, or outside any
    MAX_FORMATTING_ENTRIES = 1024
    REOPENING_BYTES = 64 << 20  # after which unclosed formatting ends with its paragraph
    ELEMENT_BYTES = 256  # roughly, and as many for each attribute

    MAX_ATTRIBUTES = 256  # of one tag; the rest are not read
    MAX_PAGE_TAGS = 8  # each further <html> or <body> would add its attributes to the first
    NAME_LIMIT = 50000  # lexbor's tables of tag and attribute names do not grow
    CHUNK_BYTES = 1 << 18

MAX_NESTING = NESTING_LIMIT

cdef size_t FIRST_TAG_ID = tag_id_of("a"), PARAGRAPH_ID = tag_id_of("p")
cdef DomNode* MARKER = lexbor.formatting_marker()


cdef struct LeftOut:
    size_t tag_id
    size_t depth  # of the elements that were open around it


@cython.final
cdef class Guard:
    cdef void* parser
    cdef Tokenizer* tokenizer
    cdef TreeBuilder* builder
    cdef TokenHandler build
    cdef Arena arena
    cdef Array left_out
    cdef size_t reopened_bytes, largest_formatting, page_tags
    cdef bint at_boundary, scripting
    cdef object error
    cdef Dom dom
    cdef list templates
    cdef PlainMarkup plain  # None where lexbor reads all
    cdef Attribute* attributes  # of the token, if it is a plain one

    def __cinit__(self, bint scripting):
        self.parser = lexbor.create_parser()
        if not self.parser or lexbor.init_parser(self.parser):
            raise MemoryError
        lexbor.set_scripting(self.parser, scripting)
        lexbor.set_options(self.parser, WITHOUT_EVENTS)
        self.tokenizer, self.builder = lexbor.tokenizer(self.parser), lexbor.tree_builder(self.parser)
        self.build, self.scripting, self.arena = self.tokenizer.handler, scripting, Arena()
        self.tokenizer.handler, self.tokenizer.handler_context = on_token, <void*>self
        self.left_out = self.arena.empty(0, sizeof(LeftOut))

    def __dealloc__(self):
        if self.parser:
            lexbor.destroy_parser(self.parser)

    cdef Dom parse(self, bytes source, bint shortcuts):
        cdef Dom dom = Dom()
        self.dom, self.templates = dom, []
        cdef Text chunk, page = borrowed(source)
        cdef Py_ssize_t start
        dom.document = lexbor.begin(self.parser)
        self.check(not dom.document)
        if shortcuts:
            dom.source, dom.arena = source, Arena()
            self.plain = PlainMarkup(dom.arena)
            self.plain.tag_names = self.tokenizer.tag_names
        for start in range(0, page.size, CHUNK_BYTES):
            chunk = part(page, start, start + CHUNK_BYTES)
            self.check(lexbor.feed(self.parser, chunk.data, chunk.size))
            names = lexbor.count_entries(self.tokenizer.tag_names.entries)
            if names + lexbor.count_entries(self.tokenizer.attribute_names.entries) > NAME_LIMIT:
                raise PageRefused("too_large", f"The page has over {NAME_LIMIT:,} different tag and attribute names.")
        self.check(lexbor.end(self.parser))
        assemble(dom, self.templates, self.builder)
        return dom

    cdef int check(self, unsigned int status) except -1:
        if status or self.error is not None:
            error, self.error = self.error, None
            raise error or MemoryError  # HTML5 parsing has no other way to fail
        return 0

    cdef Py_ssize_t take_plain(self, Text markup) except -1:
        """As many plain tokens as follow. Returns their size.

        Their attributes stay out of lexbor's tree, where they would take most of its memory, and the new element gets
        their address. Where that element will not be open, or may be copied, one attribute carries the address.
        """
        cdef Py_ssize_t at = 0, size
        cdef Token token
        cdef TokenAttribute carrier
        cdef TagFacts* facts
        cdef DomNode* before
        cdef DomNode* opened
        while self.tokenizer.state == take_plain:
            memset(&token, 0, sizeof(token))
            size = self.plain.read(Text(markup.data + at, markup.size - at), &token)
            facts = facts_of(token.tag_id)
            if not size or (self.plain.attributes != NULL and facts.tag != TAG_A and facts.traits & ATTRIBUTES_MATTER):
                self.tokenizer.state = lexbor.data_state
                break
            at += size
            if self.is_unbounded() and build_plain(self.builder, &token, self.plain):
                self.at_boundary = False
                continue
            self.attributes, before = self.plain.attributes, self.current_node()
            if self.attributes != NULL and (facts.tag == TAG_A or facts.traits & VOID or token.type == SELF_CLOSING):
                memset(&carrier, 0, sizeof(carrier))
                carrier.name, carrier.value_size, token.first_attribute = PRIVATE_NAME, sizeof(void*), &carrier
                carrier.value = <unsigned char*>lexbor.allocate(self.tokenizer.text_memory, sizeof(void*))
                self.check(not carrier.value)
                carrier.value_start, (<Attribute**>carrier.value)[0] = carrier.value, self.attributes
            self.take(&token)
            opened = self.current_node()
            if opened != before and opened.tag_id == token.tag_id and not (token.type or opened.first_child):
                opened.user = self.attributes
            self.attributes = NULL
        return at

    cdef inline bint is_unbounded(self) noexcept:
        """Whether the page is far from every limit."""
        return (
            self.builder.open_elements.length < WRAPPER_DEPTH and not self.left_out.count
            and self.builder.formatting.length <= MAX_UNCLOSED_FORMATTING and self.reopened_bytes <= REOPENING_BYTES
        )

    cdef inline DomNode* current_node(self) noexcept:
        cdef Stack* stack = self.builder.open_elements
        return stack.nodes[stack.length - 1] if stack.length else self.builder.document

    cdef int take(self, Token* token) except -1:
        cdef TagFacts* facts = facts_of(token.tag_id)
        cdef size_t depth = self.builder.open_elements.length
        if token.tag_id == TEXT_ID:
            self.keep_text_apart(depth)
        elif token.tag_id < FIRST_TAG_ID:
            pass  # a comment, the doctype or the end
        elif token.type & END_TAG:
            if self.left_out.count and self.ends_left_out(token.tag_id, depth):
                return self.leave_out(token, facts)
        elif token.type & SELF_CLOSING and facts.traits & RAW_TEXT:
            return 0  # XHTML closes <script/> there, where a browser would swallow the rest of the page
        elif depth >= WRAPPER_DEPTH and self.is_too_deep(token, facts, depth):
            self.note_left_out(token, facts, depth)
            return self.leave_out(token, facts)
        elif token.first_attribute:
            self.bound_attributes(token, facts)
        self.at_boundary = False
        self.pass_on(token)
        if facts.tag == TAG_SCRIPT or facts.tag == TAG_STYLE:
            self.pass_over_content(token)
        elif facts.tag == TAG_TEMPLATE and (token.first_attribute != NULL or self.attributes != NULL) and not token.type & END_TAG:
            self.note_template()
        if self.builder.formatting.length:
            self.bound_formatting(depth + (token.tag_id != TEXT_ID))
        return 0

    cdef int pass_on(self, Token* token) except -1:
        if not self.build(self.tokenizer, token, self.builder):
            raise MemoryError
        cdef size_t depth = self.builder.open_elements.length
        while self.left_out.count and self.left_out_at(self.left_out.count - 1).depth > depth:
            self.left_out.count -= 1
        return 0

    cdef int note_template(self) except -1:
        """Those inside other templates could not be found again in the document."""
        if facts_of(self.current_node().tag_id).tag == TAG_TEMPLATE:
            self.templates.append(self.dom.element(self.current_node()))
        return 0

    cdef void pass_over_content(self, Token* token) noexcept:
        """Scripts and styles are nearly half of a page's bytes, and only formulas and JSON-LD are read from them."""
        cdef Text media_type = self.value_of(token, b"type")
        if self.tokenizer.state in (lexbor.script_state, lexbor.style_state):
            if not (starts_with(media_type, b"math/") or contains(media_type, b"ld+json")):
                self.tokenizer.state, self.tokenizer.state_return = pass_over_text, self.tokenizer.state

    cdef Text value_of(self, Token* token, const char* name) noexcept:
        """With no `data` where it has none."""
        if self.attributes or not token.first_attribute:
            return value_among(Attributes(self.attributes, NULL), name)
        cdef TokenAttribute* found = lexbor.token_attribute(self.tokenizer, token, name, constant(name).size)
        return Text(NULL, 0) if not found else Text(found.value, found.value_size) if found.value else constant(b"")

    # Depth: most tags make the parser search all the open elements.

    cdef bint is_too_deep(self, Token* token, TagFacts* facts, size_t depth) noexcept:
        cdef bint is_raw = facts.traits & RAW_TEXT and (self.scripting or facts.tag != TAG_NOSCRIPT)
        if facts.traits & VOID or is_raw or facts.tag == TAG_P:
            # These cannot hold their like, but inside SVG any name can.
            return depth >= 2 * LAST_DEPTH
        if facts.traits & SELF_ENDING or facts.kind == UNSEEN or self.may_hide(token):
            return depth >= LAST_DEPTH
        return depth >= STRUCTURE_DEPTH or facts.kind == SPAN or facts.traits & WRAPPER

    cdef bint may_hide(self, Token* token) noexcept:
        cdef Text style = self.value_of(token, b"style")
        if contains(style, b"none") or contains(style, b"hidden"):
            return True
        return self.value_of(token, b"hidden").data != NULL

    cdef inline LeftOut* left_out_at(self, Py_ssize_t index) except NULL:
        return <LeftOut*>item(&self.left_out, index)

    cdef int note_left_out(self, Token* token, TagFacts* facts, size_t depth) except -1:
        if facts.traits & (VOID | SELF_ENDING) or token.type & SELF_CLOSING:
            return 0
        if depth + self.left_out.count >= NESTING_LIMIT + 2:  # <html> and <body> are open too
            raise PageRefused("too_deep", f"The page nests elements more than {MAX_NESTING:,} deep.")
        self.arena.make_room(&self.left_out, 1)
        (<LeftOut*>push(&self.left_out, sizeof(LeftOut)))[0] = LeftOut(token.tag_id, depth)
        return 0

    cdef bint ends_left_out(self, size_t tag_id, size_t depth) except -1:
        cdef Py_ssize_t index
        cdef size_t level
        for index in range(self.left_out.count - 1, max(self.left_out.count - END_TAG_SEARCH, 0) - 1, -1):
            if self.left_out_at(index).tag_id == tag_id:
                for level in range(self.left_out_at(index).depth, depth):
                    if self.builder.open_elements.nodes[level].tag_id == tag_id:
                        return False
                self.left_out.count = index
                return True
        return False

    cdef int leave_out(self, Token* token, TagFacts* facts) except -1:
        """A block's tag becomes </p>, which still parts the text around it."""
        if CONTROL <= facts.kind < UNSEEN and not self.at_boundary:
            token.tag_id, token.type, token.first_attribute = PARAGRAPH_ID, END_TAG, NULL
            self.attributes, self.at_boundary = NULL, True
            self.pass_on(token)
        return 0

    # Attributes: each is compared with those that the element already has.

    cdef void bound_attributes(self, Token* token, TagFacts* facts) noexcept:
        cdef TokenAttribute* attribute = token.first_attribute
        cdef size_t count = 0, size = 0
        while attribute:
            count, size = count + 1, size + ELEMENT_BYTES + attribute.value_size
            if count == MAX_ATTRIBUTES:
                attribute.next = NULL
            attribute = attribute.next
        if self.attributes != NULL:  # which the token only points to
            size, count = 0, 0
            while self.attributes[count].name.size:
                size, count = size + ELEMENT_BYTES + self.attributes[count].value.size, count + 1
        if facts.traits & FORMATTING:
            self.largest_formatting = max(self.largest_formatting, size)
        elif facts.traits & WHOLE_PAGE:
            self.page_tags += 1
            if self.page_tags > MAX_PAGE_TAGS:
                token.first_attribute = NULL

    # Formatting: every unclosed <b> or <font> is copied into every later paragraph.

    cdef void bound_formatting(self, size_t expected_depth) noexcept:
        """Forgets the oldest, as the standard itself does with the fourth of a kind."""
        cdef Stack* formatting = self.builder.formatting
        cdef size_t depth = self.builder.open_elements.length, first = formatting.length, most = MAX_UNCLOSED_FORMATTING
        if depth > expected_depth:
            self.reopened_bytes += (depth - expected_depth) * (ELEMENT_BYTES + self.largest_formatting)
        if self.reopened_bytes > REOPENING_BYTES:
            most = 0
        elif formatting.length <= most:
            return
        while first and formatting.nodes[first - 1] != MARKER:
            first -= 1
        if formatting.length - first > most:
            lexbor.delete_from_stack(formatting, first, formatting.length - first - most)
        elif formatting.length > MAX_FORMATTING_ENTRIES:
            lexbor.delete_from_stack(formatting, 0, MAX_FORMATTING_ENTRIES // 2)

    # Text: lexbor copies a text node whole each time that it adds to it.

    cdef int keep_text_apart(self, size_t depth) except -1:
        if not depth:
            return 0
        cdef int is_before = 0
        cdef DomNode* current = self.builder.open_elements.nodes[depth - 1]
        cdef TagFacts* facts = facts_of(current.tag_id)
        self.end_text_node(current.last_child)
        if facts.traits & TABLE_PART or facts.tag == TAG_TEMPLATE:  # whose text may go elsewhere
            self.builder.foster_parenting = True
            current = lexbor.insertion_place(self.builder, NULL, &is_before)
            self.builder.foster_parenting = False
            if current:
                self.end_text_node(current.previous if is_before else current.last_child)
        return 0

    cdef int end_text_node(self, DomNode* node) except -1:
        """A comment after it keeps the next text from joining it."""
        if not node or node.type != TEXT_NODE:
            return 0
        cdef DomNode* comment = lexbor.create_comment(self.builder.document, b"", 0)
        if not comment:
            raise MemoryError
        lexbor.insert_after(node, comment)
        return 0


cdef const unsigned char* pass_over_text(
    Tokenizer* tokenizer, const unsigned char* start, const unsigned char* end
) noexcept:
    """Hands back to lexbor at the first `</s` or `<!`. Nothing before either can change where the element ends."""
    cdef Text text = Text(start, end - start)
    cdef Py_ssize_t index = find(text, b"<", 0)
    while index + 2 < text.size and not (
        byte_at(text, index + 1) == b"!" or (byte_at(text, index + 1) == b"/" and byte_at(text, index + 2) in b"sS")
    ):
        index = find(text, b"<", index + 1)
    if index < text.size:
        tokenizer.state = tokenizer.state_return
    return start + index


cdef const unsigned char* take_plain(Tokenizer* tokenizer, const unsigned char* start, const unsigned char* end) noexcept:
    """A state of the tokenizer, as the next function is its handler."""
    try:
        return start + (<Guard>tokenizer.handler_context).take_plain(Text(start, end - start))
    except BaseException as error:
        (<Guard>tokenizer.handler_context).error = error
        return end


cdef Token* on_token(Tokenizer* tokenizer, Token* token, void* guard) noexcept:
    try:
        (<Guard>guard).take(token)
    except BaseException as error:
        (<Guard>guard).error = error
        return NULL
    if tokenizer.state == lexbor.data_state and token.tag_id != TEXT_ID and (<Guard>guard).plain is not None:
        tokenizer.state = take_plain
    return token


def parse(bytes page not None, bint scripting=True, bint shortcuts=True):
    """Of UTF-8. With `scripting`, as in most browsers, what <noscript> holds is text and not markup.

    Without `shortcuts` the tree is the same, but lexbor holds all of it and can write it out again.
    """
    return Guard(scripting).parse(page, shortcuts)
