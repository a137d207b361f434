"""Builds the tree from lexbor's document.

It reads the document as lexbor serialises it, which is balanced and spelled one way only. That is cheaper
than visiting each node through a Python object.
"""

cimport cython

from .attributes cimport *
from .names cimport *
from .node cimport *

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from ccrawl_assets.extractors.html import code, images, maths, styles, tables
from ccrawl_assets.extractors.html.fragment import Fragment
from ccrawl_assets.extractors.html.visibility import NEVER_READ, Visibility

cdef enum:
    UNSEEN = -1
    MAX_DEPTH = 1400  # above all that `slim` lets through; keeps the C stack safe whatever the parser builds
    EMPTY_PAGE_CHARS = 200
    MIN_REVEALED_CHARS = 300  # more than a plea to turn scripts on
    MAX_HEADING_CHARS = 400
    CODE_WRAPPER_LEVELS = 3

cdef dict KINDS = {
    tag: kind
    for kind, tags in {
        UNSEEN: "head svg canvas audio video datalist map rp template meta link base source track param col colgroup",
        SPAN: "span rt font small u label time abbr picture noscript wbr embed area keygen basefont bgsound frame",
        LINK: "a",
        STRONG: "b strong",
        EMPHASIS: "i em",
        STRIKE: "s del strike",
        SCRIPT: "sub sup",
        CODE: "code kbd samp tt",
        MATH: "math m:math mml:math mjx-container script",
        IMAGE: "img amp-img",
        BREAK: "br",
        CHECKBOX: "input",
        CONTROL: "button option optgroup select textarea",
        BLOCK: "address article aside body caption center dd details dialog div dl fieldset figcaption figure footer "
               "form header hgroup legend main nav noframes p search section summary tbody tfoot thead",
        HEADING: "h1 h2 h3 h4 h5 h6",
        LIST: "ul ol menu dir",
        ITEM: "li",
        TERM: "dt",
        QUOTE: "blockquote",
        TABLE: "table",
        ROW: "tr",
        CELL: "td th",
        CODE_BLOCK: "pre xmp listing plaintext",
        RULE: "hr",
    }.items()
    for tag in tags.split()
}

cdef enum:
    MATH_HINT = 1
    CODE_HINT = 2
    UNREAD_HINT = 4

# Class words that make an element worth the slower look in `maths`, `code` and `visibility`.
cdef NameTable HINTS = NameTable({
    MATH_HINT: "katex mathjax math latex tex equation formula",
    CODE_HINT: "code codeblock codemirror cm highlight sourcecode syntaxhighlighter hljs blob lines fragment "
               "blockcode codecontent codemain geshifilter highlighter",
    UNREAD_HINT: "material plain enlighter measure numbering",
})

cdef enum:
    VOID = 1 << 8
    RAW_TEXT = 1 << 9
    NUMBER_BITS = 255

cdef list TAG_NAMES = ["", *KINDS]
cdef int TAG_KINDS[NUMBER_BITS]
for number, tag in enumerate(TAG_NAMES):
    TAG_KINDS[number] = KINDS.get(tag, SPAN)
cdef NameTable TAGS = NameTable({number: tag for number, tag in enumerate(TAG_NAMES)} | {
    VOID: "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr",
    RAW_TEXT: "script xmp noframes plaintext",
})
cdef int DIALOG = TAG_NAMES.index("dialog"), NOSCRIPT = TAG_NAMES.index("noscript"), SOURCE = TAG_NAMES.index("source")
cdef int LABEL = TAG_NAMES.index("label"), READING = TAG_NAMES.index("rt")


@cython.final
cdef class Builder:
    cdef str markup
    cdef Attributes attributes
    cdef int char_kind
    cdef void* data
    cdef Py_ssize_t position, end
    cdef object visibility
    cdef list ancestors
    cdef Node picture_source, icon
    cdef bint reveal
    cdef int hidden, in_code, in_pre, in_code_tag
    cdef int code_depth  # of the last code block
    cdef unsigned int tag_flags  # of the start tag just read

    def __init__(self, str markup, Attributes attributes, bint reveal):
        self.markup, self.end, self.attributes = markup, len(markup), attributes
        self.char_kind, self.data = PyUnicode_KIND(markup), PyUnicode_DATA(markup)
        self.visibility, self.ancestors, self.reveal = Visibility(attributes), [], reveal

    cdef inline Py_UCS4 at(self, Py_ssize_t index) noexcept:
        return PyUnicode_READ(self.char_kind, self.data, index) if index < self.end else ">"

    cdef inline Py_ssize_t find(self, Py_UCS4 char, Py_ssize_t start) noexcept:
        cdef Py_ssize_t found = PyUnicode_FindChar(self.markup, char, start, self.end, 1)
        return found if found >= 0 else self.end

    cdef inline Py_ssize_t name_end(self, Py_ssize_t index, unsigned int* name) noexcept:
        cdef Py_UCS4 char = self.at(index)
        name[0] = HASH_START
        while char != " " and char != ">":
            name[0] = hash_step(name[0], char)
            index += 1
            char = self.at(index)
        return index

    cdef Node start_tag(self):
        cdef unsigned int name
        cdef Py_ssize_t start = self.position + 1, index = self.name_end(start, &name)
        self.tag_flags = TAGS.get(name)
        cdef int number = self.tag_flags & NUMBER_BITS
        cdef Node node = new_node(TAG_KINDS[number], TAG_NAMES[number] if number else self.markup[start:index])
        cdef size_t tag = 0
        if self.at(index) == " " and self.at(index + MARK_OFFSET) == NUMBER_MARK:
            index += MARK_OFFSET + 1
            while "0" <= self.at(index) <= "9":
                tag = 10 * tag + <unsigned int>self.at(index) - 48
                index += 1
            if tag < <size_t>self.attributes.tag_count:
                node.attributes, node.attrs = self.attributes, self.attributes.tags[tag]
        while self.at(index) != ">":
            index += 1
        self.position = index + 1
        return node

    cdef bint end_tag(self) noexcept:
        """Tells whether it closes anything: inside SVG and MathML, void names have end tags too."""
        cdef unsigned int name
        self.position = self.name_end(self.position + 2, &name) + 1
        return not TAGS.get(name) & VOID

    cdef str raw_text(self, Node node):
        cdef Py_ssize_t start = self.position, stop = self.markup.find(f"</{node.tag}>", start)
        stop = self.end if stop < 0 else stop
        self.position = stop + len(node.tag) + 3
        return self.markup[start:stop]

    cdef int skip_content(self, Node node) except -1:
        cdef int depth = 0
        while True:
            if node is not None:
                if self.tag_flags & RAW_TEXT:
                    self.raw_text(node)
                else:
                    depth += not self.tag_flags & VOID
            if not depth:
                return 0
            self.position, node = self.find("<", self.position), None
            if self.position >= self.end:
                return 0
            if self.at(self.position + 1) == "/":
                depth -= self.end_tag()
            else:
                node = self.start_tag()

    cdef Node root(self):
        cdef Node body = self.start_tag()
        self.fill(body)
        return body

    cdef int fill(self, Node parent) except -1:
        cdef Node child
        cdef Py_ssize_t start
        cdef bint at_block_edge = parent.kind >= BLOCK
        self.ancestors.append(parent)
        while self.position < self.end:
            start = self.position
            if self.at(start) != "<":
                if at_block_edge and not self.in_code:
                    while self.at(self.position) <= 32:
                        self.position += 1
                    if self.at(self.position) == "<":
                        continue
                child = self.text(start)
            elif self.at(start + 1) == "/":
                if self.end_tag():
                    break
                continue
            else:
                child = self.element(parent)
                if child is None:
                    continue
            parent.adopt(child)
            at_block_edge = child.kind >= BLOCK
        self.ancestors.pop()
        return 0

    cdef Node text(self, Py_ssize_t start):
        self.position = self.find("<", self.position)
        cdef str text = self.markup[start:self.position]
        if PyUnicode_FindChar(text, "&", 0, len(text), 1) >= 0:
            # The only escapes that serialisation makes in text.
            text = text.replace("&nbsp;", "\xa0").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        return leaf(TEXT, text)

    cdef Node element(self, Node parent):
        cdef Py_ssize_t start = self.position
        cdef Node node = self.start_tag(), stand_in = None
        cdef int kind = node.kind, number = self.tag_flags & NUMBER_BITS
        cdef unsigned int hints = HINTS.of_words(self.attributes.page, node.attrs.class_start, node.attrs.class_end)
        cdef bint may_hide = node.attrs.flags & MAY_HIDE or number == DIALOG
        if kind == UNSEEN or (hints & UNREAD_HINT and NEVER_READ.search(node.get("class"))):
            self.icon = node
            if number == SOURCE and self.picture_source is None and parent.tag == "picture":
                self.picture_source = node
        elif number == NOSCRIPT and not self.reveal:
            self.hidden += 1
            if parent.kinds_below & 1u << IMAGE:
                stand_in = images.from_noscript(self.fragment(node, start), parent)
        elif may_hide and not self.reveal and self.visibility.hides(node, parent):
            self.hidden += 1
        else:
            if kind == MATH or hints & MATH_HINT or (kind == IMAGE and may_be_formula(node.get("src"))):
                stand_in = maths.formula(self.fragment(node, start), node)
            if stand_in is None:
                return self.visible(node, parent, hints & CODE_HINT)
            stand_in = stand_in if stand_in.text else None
        self.skip_content(node)
        return stand_in

    cdef object fragment(self, Node node, Py_ssize_t start):
        return Fragment(self.markup, self.attributes, node.tag, start, self.position)

    cdef Node visible(self, Node node, Node parent, bint named_as_code):
        if node.kind == MATH or (node.kind == LINK and not node.attrs.flags & HAS_HREF):
            node.kind = SPAN
        if node.attrs.flags & HAS_ROLE:
            styles.apply_role(node)
        cdef int kind = node.kind, number = self.tag_flags & NUMBER_BITS
        if kind == IMAGE and self.picture_source is not None:
            if parent.tag == "picture":
                images.inherit_source_set(node, self.picture_source)
            self.picture_source = None
        if self.tag_flags & VOID:
            is_task = kind == CHECKBOX and parent.kind == ITEM and not parent.chars and node.get("type") == "checkbox"
            return node if kind != CHECKBOX or is_task else None
        cdef bint keeps_spaces = node.attrs.flags & MAY_HIDE and "pre" in node.get("style")
        cdef bint codelike = kind == CODE_BLOCK or kind == CODE or named_as_code or keeps_spaces
        if self.tag_flags & RAW_TEXT:
            text = self.raw_text(node)
            if kind == CODE_BLOCK:
                node.adopt(leaf(TEXT, text))
        elif len(self.ancestors) >= MAX_DEPTH:
            raise RecursionError
        else:
            self.in_code += codelike
            self.in_pre += kind == CODE_BLOCK
            self.in_code_tag += kind == CODE
            self.icon = None if kind == CELL else self.icon
            self.fill(node)
            self.in_code_tag -= kind == CODE
            self.in_code -= codelike
            self.in_pre -= kind == CODE_BLOCK
        self.spell_out(node, number)
        if self.in_pre:
            return node
        node = self.classify(node, codelike)
        if node.attrs.flags & (MAY_HIDE | MAY_RESTYLE) and node.chars and not self.in_code:
            return styles.apply_style(node)
        return node

    cdef int spell_out(self, Node node, int number) except -1:
        """Adds as text what a browser shows by position or by drawing."""
        if not node.chars:
            if node.kind < BLOCK and node.attrs.end:
                self.icon = node
            elif node.kind == CELL and self.icon is not None and not node.kinds_below & 1u << IMAGE:
                node.adopt(leaf(TEXT, styles.icon_text(self.icon)))
        elif number == READING:
            enclose(node, "(", ")")
        elif number == LABEL:
            enclose(node, "", " " if self.at(self.position) == "<" else "")
        elif node.kind == SCRIPT and (self.in_pre or self.in_code_tag):
            sign = "^" if node.tag == "sup" else "_"
            enclose(node, *((sign, "") if node.plain_text().lstrip("-−").isalnum() else (sign + "(", ")")))
            node.kind = SPAN
        return 0

    cdef Node classify(self, Node node, bint codelike):
        """Settles what an element is, now that its content is known."""
        cdef int depth = len(self.ancestors)
        # Most <code> is a word in a sentence, and needs no closer look.
        cdef bint is_plain_inline = node.kind < BLOCK and not node.kinds_below >> BREAK and not (
            node.attrs.flags & MAY_HIDE or (node.attrs.flags & HAS_CLASS and node.chars > 20)
        )
        if (codelike and not is_plain_inline) or node.kind == TABLE:
            block = code.as_block(node, self.ancestors)
            if block is not None:
                self.code_depth = depth
                return block
        if node.kinds_below & 1u << CODE_BLOCK and 0 < self.code_depth - depth <= CODE_WRAPPER_LEVELS:
            code.drop_chrome(node)
        if node.kind == TABLE and node.kinds_below & (1u << MATH | 1u << MATH_BLOCK):
            node = maths.equations(node) or node
        if node.kind == TABLE and not tables.holds_data(node):
            node.kind = BLOCK
        elif node.kinds_below >> BLOCK and (
            node.kind == CODE or node.kind == SCRIPT or (node.kind == HEADING and node.chars > MAX_HEADING_CHARS)
        ):
            # An unclosed tag that swallowed the blocks after it.
            node.kind = BLOCK
        return node


def enclose(Node node, str before, str after):
    node.children = [leaf(TEXT, before), *node.children, leaf(TEXT, after)]


cdef bint may_be_formula(str address):
    return "tex" in address or "math" in address or "cht=tx" in address or "form_" in address


def parse(page):
    """The visible tree of a slimmed page."""
    try:
        document = LexborHTMLParser(page.markup, options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError as error:  # HTML5 parsing has no other way to fail
        raise MemoryError from error
    cdef str body = "<body>" if document.body is None else document.body.html
    cdef Builder builder = Builder(body, page.attributes, False)
    cdef Node root = builder.root(), revealed
    cdef int prose = root.chars - root.link_chars
    if builder.hidden and prose < EMPTY_PAGE_CHARS:
        # Some pages hide everything until a script has run, or keep their content in <noscript>.
        revealed = Builder(body, page.attributes, True).root()
        if revealed.chars - revealed.link_chars > 3 * prose + MIN_REVEALED_CHARS:
            root = revealed
    return root
