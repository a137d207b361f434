"""Builds the tree from lexbor's document in one walk."""

cimport cython

from .names cimport NameTable
from .node cimport *

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ccrawl_assets.extract.html import code, images, maths, tables
from ccrawl_assets.extract.html.visibility import Visibility

cdef enum:
    UNSEEN = -1
    MAX_DEPTH = 1400  # above all that `slim` lets through; keeps the C stack safe whatever the parser builds
    EMPTY_PAGE_CHARS = 200
    MAX_HEADING_CHARS = 400
    CODE_WRAPPER_LEVELS = 3

cdef dict KINDS = {
    tag: kind
    for kind, tags in {
        UNSEEN: "head svg canvas audio video datalist map rp meta link base source track param col colgroup",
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
        CONTROL: "button option optgroup select textarea rt",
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

# Class words that make an element worth the slower look in `maths` and `code`.
cdef NameTable HINTS = NameTable({
    MATH_HINT: "katex mathjax math latex tex equation formula",
    CODE_HINT: "code codeblock codemirror cm highlight sourcecode syntaxhighlighter hljs blob lines",
})
cdef size_t TEXT_NODE = LexborHTMLParser("x").body.first_child.tag_id
cdef size_t COMMENT_NODE = LexborHTMLParser("x<!---->").body.last_child.tag_id


@cython.final
cdef class Builder:
    cdef object visibility
    cdef list ancestors
    cdef bint reveal
    cdef int hidden, in_code, in_pre
    cdef int code_depth  # of the last code block

    def __init__(self, document, bint reveal):
        self.visibility, self.ancestors, self.reveal = Visibility(document), [], reveal

    cdef int fill(self, Node parent, object element) except -1:
        cdef Node child
        cdef str text
        cdef int chars
        cdef size_t tag_id
        cdef bint at_block_edge = parent.kind >= BLOCK
        self.ancestors.append(parent)
        for source in element.iter(True):
            tag_id = source.tag_id
            if tag_id == TEXT_NODE:
                text = source.text_content or ""
                chars = count_visible(text)
                if not chars and at_block_edge and not self.in_code:
                    continue
                child = leaf(TEXT, text)
            elif tag_id == COMMENT_NODE:
                continue
            else:
                child = self.element(source, parent)
                if child is None:
                    continue
            parent.adopt(child)
            at_block_edge = child.kind >= BLOCK
        self.ancestors.pop()
        return 0

    cdef Node element(self, object source, Node parent):
        cdef str tag = source.tag or ""
        cdef int kind = KINDS.get(tag, SPAN)
        if kind == UNSEEN:
            return None
        cdef dict attrs = source.attributes
        if tag == "noscript" and not self.reveal:
            self.hidden += 1
            return images.from_noscript(source, parent)
        if ("style" in attrs or "hidden" in attrs or tag == "dialog") and not self.reveal:
            if self.visibility.hides(tag, attrs, parent):
                self.hidden += 1
                return None
        cdef Node node = new_node(kind, tag, attrs)
        cdef str classes = attrs.get("class")
        cdef unsigned int hints = HINTS.of_words(classes, 0, len(classes)) if classes else 0
        if kind == MATH or hints & MATH_HINT or (kind == IMAGE and maths.may_be_formula_image(attrs)):
            formula = maths.formula(source, node)
            if formula is not None:
                return formula if (<Node>formula).text else None
            if kind == MATH:
                node.kind = SPAN
        if kind == IMAGE and parent.tag == "picture":
            images.inherit_source_set(node, source.parent)
        if kind == CHECKBOX:
            return node if node.get("type") == "checkbox" and parent.kind == ITEM and not parent.chars else None
        if kind == LINK and "href" not in attrs:
            node.kind = SPAN
        if len(self.ancestors) >= MAX_DEPTH:
            return leaf(TEXT, source.text(separator=" "))

        cdef bint keeps_spaces = "style" in attrs and "pre" in node.get("style")
        cdef bint codelike = kind == CODE_BLOCK or kind == CODE or hints & CODE_HINT or keeps_spaces
        self.in_code += codelike
        self.in_pre += kind == CODE_BLOCK
        self.fill(node, source)
        self.in_code -= codelike
        self.in_pre -= kind == CODE_BLOCK
        return node if self.in_pre else self.classify(node, codelike)

    cdef Node classify(self, Node node, bint codelike):
        """Settles what an element is, now that its content is known."""
        cdef int depth = len(self.ancestors)
        if codelike or node.kind == TABLE:
            block = code.as_block(node, self.ancestors)
            if block is not None:
                self.code_depth = depth
                return block
        if node.kinds_below & 1u << CODE_BLOCK and 0 < self.code_depth - depth <= CODE_WRAPPER_LEVELS:
            code.drop_chrome(node)
        if node.kind == TABLE and not tables.holds_data(node):
            node.kind = BLOCK
        elif node.kinds_below >> BLOCK and (
            node.kind == CODE or node.kind == SCRIPT or (node.kind == HEADING and node.chars > MAX_HEADING_CHARS)
        ):
            # An unclosed tag that swallowed the blocks after it.
            node.kind = BLOCK
        return node


def parse(bytes markup not None):
    """The visible tree of slimmed markup, and the page's `<base href>`."""
    document = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    cdef Node root = new_node(BLOCK, "body", {}), revealed
    body = document.body
    if body is None:
        return root, ""
    root.attrs = body.attributes
    cdef Builder builder = Builder(document, False)
    builder.fill(root, body)
    cdef int prose = root.chars - root.link_chars
    if builder.hidden and prose < EMPTY_PAGE_CHARS:
        # Some pages hide everything until a script has run, or keep their content in <noscript>.
        revealed = new_node(BLOCK, "body", root.attrs)
        Builder(document, True).fill(revealed, body)
        if revealed.chars - revealed.link_chars > 3 * prose + 2 * EMPTY_PAGE_CHARS:
            root = revealed
    for base in document.tags("base"):
        if base.attributes.get("href"):
            return root, base.attributes["href"]
    return root, ""
