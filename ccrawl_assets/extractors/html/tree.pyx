"""Walks the parsed page once, and builds the tree of what a reader sees."""

cimport cython

from ccrawl_assets.extractors.native.names cimport NameTable
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport *
from .lexbor cimport *
from .node cimport *
from .repairs cimport *
from .styles cimport *
from .tables cimport holds_data, may_be_listing
from .tabs cimport Tabs
from .tags cimport *

import re

from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.extractors.html import code, interjections, maths
from ccrawl_assets.extractors.html.code_text import text_of_block
from ccrawl_assets.extractors.html.parser import parse
from ccrawl_assets.extractors.html.visibility import NEVER_READ, Visibility

cdef enum:
    MAX_DEPTH = 1400  # above all that the parser's guard lets through; keeps the C stack safe whatever it builds
    EMPTY_PAGE_CHARS = 200
    MIN_REVEALED_CHARS = 300  # more than a plea to turn scripts on
    MAX_HEADING_CHARS = 400
    CODE_WRAPPER_LEVELS = 3
    MIN_NOTE_CHARS = 12
    INITIALS_PARAGRAPH_BYTES = 120  # a shorter text after a letter may be an option or an entry of an index
    NODES_AFTER_INITIAL = 8
    # What a formula counts as until it is converted.
    INLINE_FORMULA_CHARS = 12
    DISPLAYED_FORMULA_CHARS = 50

cdef enum:
    MATH_HINT = 1
    CODE_HINT = 2
    UNREAD_HINT = 4
    ASIDE_HINT = 8
    INITIAL_HINT = 16
    TAB_HINT = 32
    ADDRESS_HINT = 64
    FLOAT_HINT = 128

# Class words that make an element worth the slower look that another module takes.
cdef NameTable HINTS = NameTable({
    MATH_HINT: "katex mathjax math latex tex equation formula",
    CODE_HINT: "code codeblock codemirror cm highlight sourcecode syntaxhighlighter hljs blob lines fragment "
               "blockcode codecontent codemain geshifilter highlighter",
    UNREAD_HINT: "material plain enlighter measure numbering",
    ASIDE_HINT: "sidenote marginnote note footnote aside tooltip tooltiptext tip popover popup hover hovercard "
                "glossary rollover margin marginal marginalia marginalie randnotiz",
    INITIAL_HINT: "dropcap dropcaps cap caps initial lettrine letter firstletter firstcharacter",
    TAB_HINT: "tab tabs tabbed",
    ADDRESS_HINT: "cf",
    FLOAT_HINT: "float pull",
})
cdef size_t MAIN_ID = tag_id_of("main")
PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "\u200b", "↩", "↩\ufe0e", "↩\ufe0f"))
ICONS = {
    "✓": re.compile(r"\b(?:fa|bi|icon)-(?:check|tick)"),
    "✗": re.compile(r"\b(?:fa|bi|icon)-(?:times|xmark|x)\b"),
}


@cython.final
cdef class Builder:
    cdef Tree tree
    cdef object visibility
    cdef Tabs tabs
    cdef bint shows_noscript, reveal  # the second shows what is hidden too
    cdef bint saw_hidden
    cdef bint hides_main  # as a page does that waits for a script
    cdef Py_ssize_t noscript_paragraphs  # the bytes of those <noscript> elements that hold any
    cdef DomNode* icon  # the last element without text
    # Where the walk is
    cdef int depth, in_code, in_pre, in_code_tag, in_sentence, in_heading
    cdef str initial  # a drop cap that waits for the rest of its word
    cdef bint invisible
    cdef int code_depth  # of the last code block

    def __cinit__(self, Dom dom, bint shows_noscript, bint reveal):
        self.shows_noscript = shows_noscript
        self.tree, self.visibility, self.reveal = Tree(dom), Visibility(dom), reveal
        self.tabs = Tabs(self.tree)
        cdef Node* root = self.tree.new_node(BLOCK)
        root.element = lexbor.body(dom.document)
        self.tree.root = root
        if root.element:
            read_attributes(root)
            self.fill(root)
        if self.initial:  # no text came after it
            adopt(root, self.leaf(TEXT, self.initial))

    cdef int prose_chars(self) noexcept:
        return self.tree.root.chars - self.tree.root.link_chars

    cdef int fill(self, Node* parent) except -1:
        cdef DomNode* source = parent.element.first_child
        cdef Node* child
        cdef Text text
        cdef int node_type
        cdef bint at_block_edge = parent.kind >= BLOCK, has_custom = False, has_word_item = False
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise PageRefused("too_deep", "The page nests elements too deeply.")
        while source:
            child, node_type = NULL, source.type
            if node_type == ELEMENT_NODE:
                child = self.element(source, parent)
            elif node_type == TEXT_NODE and not self.invisible:
                text = content_of(source)
                if not (at_block_edge and not self.in_code and is_blank(text)):
                    child = self.tree.new_text(text if self.initial is None else self.with_initial(text))
            if child:
                self.add(parent, child)
                at_block_edge = child.kind >= BLOCK
                has_custom |= child.tag == TAG_CUSTOM
                has_word_item |= child.tag == TAG_P and child.attributes and is_word_item(child)
            source = source.next
        self.depth -= 1
        if has_custom and not self.in_code:
            part_custom_elements(self.tree, parent, self.in_sentence or parent.parent and follows_text(parent))
        if has_word_item:
            gather_word_lists(self.tree, parent)
        return 0

    cdef void add(self, Node* parent, Node* child) noexcept:
        if parent.chars and is_like(parent, child):
            parent.chain = max(parent.chain, min(child.chain + 1, UNCLOSED_CHAIN))
        if child.chain == UNCLOSED_CHAIN and not is_like(parent, child):
            adopt_unnested(parent, child)
        else:
            adopt(parent, child)

    cdef Text with_initial(self, Text text) except *:
        cdef str rest = decoded(text)
        if not rest.strip():
            return text
        is_a_word = self.initial in ("A", "I") and rest.startswith(" ") and not rest.startswith("  ")
        rest, self.initial = self.initial + (rest if is_a_word else rest.lstrip()), None
        return self.tree.own(rest)

    cdef Node* element(self, DomNode* source, Node* parent) except? NULL:
        """NULL for an element that shows nothing."""
        cdef size_t tag_id = source.tag_id
        cdef TagFacts* facts = facts_of(tag_id)
        cdef int kind = facts.kind if tag_id < KNOWN_IDS else kind_of_custom(source)
        if kind == UNSEEN:
            self.icon = source
            return NULL
        if facts.tag == TAG_SCRIPT and not is_formula_script(source):
            return NULL
        if facts.tag == TAG_NOSCRIPT and not self.shows_noscript:
            self.saw_hidden = True
            self.noscript_paragraphs += content_of(source).size if contains(content_of(source), b"<p>") else 0
            return NULL
        cdef Node* node = self.tree.new_node(kind)
        node.parent, node.element, node.tag = parent, source, facts.tag
        if tag_id >= KNOWN_IDS and contains(tag_name(source), b"-"):
            node.tag = TAG_CUSTOM
        read_attributes(node)
        cdef unsigned int hints = HINTS.of_words(node.classes) if node.classes.size else 0
        cdef int effects = effects_on(node) if node.attributes & HAS_STYLE else 0
        if hints & UNREAD_HINT and NEVER_READ.search(decoded(node.classes)):
            self.icon = source
            return NULL
        if not self.reveal and self.is_hidden(node, effects):
            self.saw_hidden = True
            return NULL
        cdef bint outer = self.invisible, saw_hidden = self.saw_hidden
        self.saw_hidden = False
        if effects & (VISIBLE | INVISIBLE):
            self.invisible = effects & INVISIBLE and not (self.reveal or self.is_collapsed(node))
            self.saw_hidden |= self.invisible
        node = self.shown(node, hints, effects)
        if node and self.invisible and not node.chars and node.kind < BLOCK:
            node = NULL
        if self.saw_hidden and tag_id == MAIN_ID and (not node or node.chars < EMPTY_PAGE_CHARS):
            self.hides_main |= holds_much_text(source)
        self.invisible, self.saw_hidden = outer, self.saw_hidden or saw_hidden
        return node

    cdef bint is_hidden(self, Node* node, int effects) except -1:
        if node.tag == TAG_DIALOG and not has_attribute(node.element, b"open"):
            return True
        if effects & DISPLAYED or not (effects & UNDISPLAYED or node.attributes & HAS_HIDDEN):
            return False
        return not (equals(attribute(node.element, b"hidden"), b"until-found") or self.is_collapsed(node))

    cdef bint is_collapsed(self, Node* node) except -1:
        return self.visibility.is_collapsed(self.tree.dom.element(node.element))

    cdef Node* shown(self, Node* node, unsigned int hints, int effects) except? NULL:
        if node.kind == MATH or hints & MATH_HINT or (node.kind == IMAGE and may_be_formula(node)):
            formula = maths.formula(self.tree.dom.element(node.element), node.kind)
            if formula is not None:
                return NULL if self.invisible else self.formula(formula)
        if hints & ADDRESS_HINT and (address := interjections.protected_address(self.tree.dom.element(node.element))):
            return self.leaf(TEXT, address)
        if node.kind == MATH or (node.kind == LINK and not node.attributes & HAS_HREF):
            node.kind = SPAN
        if node.attributes & HAS_ROLE:
            apply_role(node)
        if node.kind == CHECKBOX:
            node.parent.kinds_below |= 1 << (EMAIL_FIELD if asks_for_email(node) else CHECKBOX)
            return node if is_task_mark(node) else NULL
        cdef bint codelike = node.kind in (PREFORMATTED, CODE) or hints & CODE_HINT or effects & KEEPS_LINES
        self.icon = NULL if node.kind == CELL else self.icon
        self.count_open(node, codelike, 1)
        self.fill(node)
        self.count_open(node, codelike, -1)
        self.spell_out(node)
        if self.in_pre:
            return node
        if self.is_no_text(node, hints):
            return NULL
        node = self.classify(node, codelike, effects)
        if hints & TAB_HINT or (node.attributes & HAS_ROLE and starts_with(attribute(node.element, b"role"), b"tab")):
            self.tabs.note(node, self.depth)
        if self.depth < self.tabs.depth:
            self.tabs.settle()
        if effects and node.chars and node.first and not self.in_code:
            apply_style(self.tree, node, effects)
        return node

    cdef inline void count_open(self, Node* node, bint codelike, int step) noexcept:
        self.in_code += step * codelike
        self.in_pre += step * (node.kind == PREFORMATTED)
        self.in_code_tag += step * (node.kind == CODE)
        self.in_heading += step * (node.kind == HEADING or node.kind == TERM)
        self.in_sentence += step * (node.tag == TAG_P or node.kind == HEADING or node.tag == TAG_A)

    cdef bint is_no_text(self, Node* node, unsigned int hints) except -1:
        """True for a permalink's sign, a hover card, and a drop cap, which joins the next text instead."""
        if node.kind == LINK and (self.in_heading or 0 < node.chars <= 2) and leads_into_page(node):
            text = self.tree.plain_text(node) if node.chars < 60 else "too long"
            if text in PERMALINK_SIGNS or (self.in_heading and interjections.is_permalink(text, decoded(node.classes))):
                return True
            if self.in_heading and node.parent.kind != SCRIPT and starts_with(attribute(node.element, b"href"), b"#"):
                node.kind = SPAN  # a heading that links to itself
        elif node.chars <= 2 and (node.kind == IMAGE or node.chars) and may_be_initial(node):
            return self.takes_initial(node, hints)
        elif node.kind == SPAN and node.chars and node.attributes and not self.in_code:
            if hints & ASIDE_HINT or node.attributes & HAS_ROLE:
                names = decoded(node.classes)
                if equals(attribute(node.element, b"role"), b"tooltip") or interjections.HOVER_CARD.search(names):
                    return node.parent.chars > 0
            if follows_text(node) and not holds_blocks(node) and self.is_side_note(node, hints):
                self.enclose(node, b" (", b")")
        return False

    cdef bint is_side_note(self, Node* node, unsigned int hints) except -1:
        cdef Py_UCS4 before = last_char(node.parent)
        if not (hints & ASIDE_HINT or node.attributes & HAS_ROLE):
            is_glued = before.islower() or before == ","
            if node.chars < MIN_NOTE_CHARS or not (is_glued or hints & FLOAT_HINT or floats(node)):
                return False
        cdef NodeView view = self.tree.view(node)
        names, text = f"{view.get('class')} {view.get('style')} {view.get('role')}", self.tree.plain_text(node)
        return text.lstrip()[:1] not in "([" and interjections.is_side_note(names, chr(before), text)

    cdef bint takes_initial(self, Node* node, unsigned int hints) except -1:
        """One capital, in an element that sets it apart from the small letters after it."""
        cdef Text rest = text_after(node.element)
        cdef DomNode* after = node.element.next
        letter = decoded(attribute(node.element, b"alt")) if node.kind == IMAGE else self.tree.plain_text(node)
        if not (rest.size and letter.isupper() and interjections.INITIAL.fullmatch(letter)) or self.initial:
            return False
        is_named = hints & INITIAL_HINT and interjections.DROP_CAP.search(decoded(node.classes))
        goes_on = decoded(part(rest, 0, INITIALS_PARAGRAPH_BYTES)).lstrip()[:1].islower()
        if node.kind < BLOCK and node.kind != IMAGE:
            is_initial = goes_on and (is_named or hints & FLOAT_HINT or floats(node))
        else:
            is_next = after != NULL and after.type == TEXT_NODE and not is_blank(content_of(after))
            is_initial = is_named or goes_on and (is_next or floats(node) or rest.size > INITIALS_PARAGRAPH_BYTES)
        self.initial = letter if is_initial else None
        return bool(is_initial)

    cdef Node* formula(self, formula) except? NULL:
        cdef int kind = MATH_BLOCK if formula.display else MATH
        if formula.convert:
            chars = DISPLAYED_FORMULA_CHARS if formula.display else INLINE_FORMULA_CHARS
            return self.tree.new_deferred(kind, chars, formula.convert)
        return self.leaf(kind, formula.tex) if formula.tex else NULL

    cdef Node* leaf(self, int kind, str text) except NULL:
        cdef Node* node = self.tree.new_text(self.tree.own(text))
        node.kind = kind
        return node

    cdef int spell_out(self, Node* node) except -1:
        """Adds as text what a browser shows by position or by drawing."""
        cdef DomNode* after
        if not node.chars:
            if node.kind < BLOCK and node.kind != IMAGE and node.attributes:
                self.icon = node.element
            elif node.kind == CELL and self.icon and not holds(node, IMAGE) and not self.invisible:
                adopt(node, self.leaf(TEXT, icon_text(self.tree.dom.element(self.icon))))
        elif node.tag == TAG_RT:
            self.enclose(node, b"(", b")")
        elif node.tag == TAG_LABEL:
            after = node.element.next
            self.enclose(node, b"", b"" if after and after.type == TEXT_NODE else b" ")
        elif node.kind == SCRIPT and (self.in_pre or self.in_code_tag):
            if not self.tree.plain_text(node).lstrip("-−").isalnum():
                self.enclose(node, b"(", b")")
            self.enclose(node, b"^" if node.tag == TAG_SUP else b"_", b"")
            node.kind = SPAN
        return 0

    cdef int enclose(self, Node* node, const char* before, const char* after) except -1:
        prepend(node, self.tree.new_text(constant(before)))
        append(node, self.tree.new_text(constant(after)))
        return 0

    cdef Node* classify(self, Node* node, bint codelike, int effects) except NULL:
        """Settles what an element is, now that its content is known."""
        if node.kind == PREFORMATTED:
            return self.code_block(node, [], [self.tree.view(node)])
        if may_be_listing(node) if node.kind == TABLE else codelike and not is_word_of_code(node, effects):
            title, parts = code.title_and_parts(self.tree.view(node))
            if parts:
                return self.code_block(node, title, parts)
        if holds(node, CODE_BLOCK) and 0 < self.code_depth - self.depth <= CODE_WRAPPER_LEVELS:
            code.drop_chrome(self.tree.view(node))
        if node.kind == TABLE and (holds(node, MATH) or holds(node, MATH_BLOCK)):
            equations = maths.equations(self.tree.view(node))
            if equations is not None:
                node = self.tree.new_like(BLOCK, node)
                for tex in equations:
                    adopt(node, self.leaf(MATH_BLOCK, tex))
        if node.kind == LIST:
            unwrap_layout_list(node)
        if node.kind == TABLE and not holds_data(self.tree, node):
            node.kind = BLOCK
        elif holds_blocks(node) and (
            node.kind == CODE or node.kind == SCRIPT or (node.kind == HEADING and node.chars > MAX_HEADING_CHARS)
        ):
            node.kind = BLOCK  # an unclosed tag that swallowed the blocks after it
        return node

    cdef Node* code_block(self, Node* node, list title, list parts) except NULL:
        cdef Node* outer = self.tree.new_like(CELL if node.kind == CELL else BLOCK, node)
        cdef Node* source = self.tree.new_like(BLOCK, node)
        cdef NodeView view
        for view in parts:
            adopt(source, view.node)
        cdef Node* block = self.tree.new_deferred(CODE_BLOCK, source.chars, text_of_block)
        block.source, self.code_depth = source, self.depth
        if not title and outer.kind != CELL:
            return block
        for view in title:
            adopt(outer, view.node)
        adopt(outer, block)
        return outer


cdef void read_attributes(Node* node) noexcept:
    cdef Attributes attributes = attributes_of(node.element)
    cdef Attribute found
    cdef Text name
    while next_attribute(&attributes, &found):
        name = found.name
        if equals(name, b"class"):
            node.classes = node.classes if node.attributes & HAS_CLASS else found.value
            node.attributes |= HAS_CLASS
        elif equals(name, b"href"):
            node.attributes |= HAS_HREF
        elif equals(name, b"id") or equals(name, b"itemprop") or equals(name, b"aria-hidden"):
            node.attributes |= HAS_NAMES
        elif equals(name, b"style"):
            node.attributes |= HAS_STYLE
        elif equals(name, b"role"):
            node.attributes |= HAS_NAMES | HAS_ROLE
        elif equals(name, b"hidden"):
            node.attributes |= HAS_HIDDEN
        elif equals(name, b"title") or equals(name, b"aria-label"):
            node.attributes |= HAS_LABEL


cdef bint follows_text(Node* node) noexcept:
    """For an element that its parent has not adopted yet."""
    while node.parent.kind < BLOCK and not node.parent.chars and node.parent.parent:
        node = node.parent
    return node.parent.last != NULL and node.parent.last.kind < BLOCK and node.parent.chars > 0


cdef bint holds_much_text(DomNode* element) noexcept:
    """Whether shown or not."""
    cdef DomNode* node = element
    cdef Py_ssize_t size = 0
    while node and size <= EMPTY_PAGE_CHARS + MIN_REVEALED_CHARS:
        size += content_of(node).size if node.type == TEXT_NODE and not is_blank(content_of(node)) else 0
        node = following(node, element, not facts_of(node.tag_id).traits & RAW_TEXT)
    return node != NULL


cdef bint may_be_initial(Node* node) noexcept:
    if node.kind == IMAGE:
        return not node.parent.chars and 0 < attribute(node.element, b"alt").size <= 3
    return node.kind == BLOCK or (node.kind in (SPAN, STRONG) and node.attributes and not follows_text(node))


cdef bint floats(Node* node) noexcept:
    cdef Text style = attribute(node.element, b"style") if node.attributes & HAS_STYLE else Text(NULL, 0)
    return contains(style, b"float") or contains(style, b"absolute")


cdef Py_UCS4 last_char(Node* node) noexcept:
    while not node.chars and node.parent:
        node = node.parent
    while node.last:
        node = node.last
    return char_before(node.text, node.text.size) if node.kind == TEXT and node.text.size else 32


cdef Text text_after(DomNode* element) noexcept:
    """The next text in the page, if it is near."""
    cdef DomNode* node = following(element, NULL, False)
    cdef int _step
    for _step in range(NODES_AFTER_INITIAL):
        if not node or facts_of(node.tag_id).traits & RAW_TEXT:
            break
        if node.type == TEXT_NODE and not is_blank(content_of(node)):
            return content_of(node)
        node = following(node, NULL, True)
    return Text(NULL, 0)


cdef bint leads_into_page(Node* link) noexcept:
    return contains(attribute(link.element, b"href"), b"#")


cdef bint is_formula_script(DomNode* script) noexcept:
    return starts_with(attribute(script, b"type"), b"math/")


cdef bint may_be_formula(Node* image) noexcept:
    cdef Text address = attribute(image.element, b"src")
    if starts_with(address, b"data:"):
        return False
    if contains(address, b"tex") or contains(address, b"math"):
        return True
    return contains(address, b"cht=tx") or contains(address, b"form_")


cdef bint asks_for_email(Node* field) noexcept:
    return equals(attribute(field.element, b"type"), b"email") or equals(attribute(field.element, b"name"), b"email")


cdef bint is_task_mark(Node* node) noexcept:
    return node.parent.kind == ITEM and not node.parent.chars and equals(attribute(node.element, b"type"), b"checkbox")


cdef bint is_word_of_code(Node* node, int effects) noexcept:
    """Most <code> is a word in a sentence, and needs no closer look."""
    if node.kind >= BLOCK or node.kinds_below >> BREAK:
        return False
    return node.kind != CODE or not (effects & KEEPS_LINES or (node.attributes & HAS_CLASS and node.chars > 20))


cdef str icon_text(Element icon):
    """What a mark that is only drawn says, for a table cell that holds nothing else."""
    named = [text for text, pattern in ICONS.items() if pattern.search(icon.get("class"))]
    return icon.get("aria-label") or icon.get("title") or "".join(named[:1])


def visible_tree(Dom dom not None, bytes source not None):
    """`source` is the UTF-8 that `dom` was parsed from."""
    cdef Builder usual = Builder(dom, False, False), other
    # Some pages hide everything until a script has run, or keep their content in <noscript>.
    cdef bint is_empty = usual.saw_hidden and usual.prose_chars() < EMPTY_PAGE_CHARS
    if is_empty or usual.hides_main or usual.noscript_paragraphs > 3 * usual.prose_chars() + MIN_REVEALED_CHARS:
        other = Builder(parse(source, False), True, is_empty or usual.hides_main)
        if other.prose_chars() > (3 if is_empty else 1.5) * usual.prose_chars() + MIN_REVEALED_CHARS:
            return other.tree
    return usual.tree
