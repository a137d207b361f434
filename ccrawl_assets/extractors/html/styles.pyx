"""What an element's role or inline style makes of it, where that is not what its tag says."""

from ccrawl_assets.extractors.native.names cimport NameTable
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute
from .node cimport *
from .tags cimport *

import re
from functools import lru_cache

cdef enum:
    OF_ANY = 1
    OF_BOLD = 2
    MAX_REMEMBERED_CHARS = 400

cdef NameTable PROPERTY_WORDS = NameTable({OF_ANY: "display visibility space", OF_BOLD: "weight"})

# Comments, and the strings and brackets in which a semicolon ends nothing.
OPAQUE = re.compile(r"""(/\*.*?(?:\*/|$))|"[^"]*"?|'[^']*'?|\([^()]*\)""", re.S)
DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|white-space|font-weight)\s*:([^;!]*)(!\s*important\s*)?(?=;|$)"
)
RESETS = ("inherit", "initial", "unset", "revert", "revert-layer", "var()")
# A browser ignores any other value, and an earlier declaration then stands.
EFFECTS = {
    (name, value): effects
    for name, effects, values in (
        ("display", UNDISPLAYED, "none"),
        ("display", DISPLAYED | AS_BLOCK, "block flow-root list-item table table-row table-cell table-caption"),
        ("display", DISPLAYED | AS_BLOCK | SPREADS_CHILDREN, "flex grid"),
        ("display", DISPLAYED | SPREADS_CHILDREN, "inline-flex inline-grid"),
        ("display", DISPLAYED, "inline inline-block inline-table contents ruby table-row-group table-header-group "
                               "table-footer-group -webkit-box -webkit-inline-box -webkit-flex " + " ".join(RESETS)),
        ("visibility", INVISIBLE, "hidden collapse"),
        ("visibility", VISIBLE, "visible initial"),
        ("visibility", 0, "inherit unset revert var()"),
        ("white-space", KEEPS_LINES, "pre pre-wrap pre-line break-spaces"),
        ("white-space", 0, "normal nowrap " + " ".join(RESETS)),
        ("font-weight", NOT_BOLD, "normal 400"),
        ("font-weight", 0, "bold bolder 500 600 700 800 900"),
    )
    for value in values.split()
}


def effects_of(bytes style):
    """The last valid declaration of a property counts, unless an earlier one is !important."""
    plain = OPAQUE.sub(lambda found: " " if found[1] else "()", style.decode(errors="replace").lower())
    usual, important = {}, {}
    for name, value, is_important in DECLARATION.findall(plain):
        effects = EFFECTS.get((name, value.strip().partition(" ")[0]))
        if effects is not None:
            (important if is_important else usual)[name] = effects
    return sum((usual | important).values())


remembered_effects = lru_cache(maxsize=4096)(effects_of)


cdef int effects_on(Node* node) except -1:
    cdef Text style = attribute(node.element, b"style")
    if not PROPERTY_WORDS.of_words(style) & (OF_ANY | OF_BOLD * (node.kind == STRONG)):
        return 0
    return (remembered_effects if style.size <= MAX_REMEMBERED_CHARS else effects_of)(style.data[:style.size])


cdef int apply_style(Tree tree, Node* node, int effects) except -1:
    """For an element whose content is known."""
    cdef Node* child
    cdef Node* space
    if node.kind == STRONG and effects & NOT_BOLD:
        node.kind = SPAN
    if node.kind == SPAN and effects & AS_BLOCK:
        node.kind = BLOCK
    child = node.first if effects & SPREADS_CHILDREN else NULL
    while child and child.next:
        space = tree.new_text(constant(b" "))
        space.parent, space.next, child.next = node, child.next, space
        child = space.next
    return break_lines(tree, node) if effects & KEEPS_LINES else 0


cdef int break_lines(Tree tree, Node* node) except -1:
    cdef Node* child = disown_all(node)
    cdef Node* following
    cdef Py_ssize_t start, stop
    while child:
        following, start = child.next, 0
        while child.kind == TEXT and (stop := find(child.text, b"\n", start)) < child.text.size:
            adopt(node, tree.new_text(part(child.text, start, stop)))
            adopt(node, tree.new_node(BREAK))
            start = stop + 1
        if start:
            child = tree.new_text(part(child.text, start, child.text.size))
        elif child.first and not (child.attributes & HAS_STYLE and effects_on(child) & KEEPS_LINES):
            break_lines(tree, child)
        adopt(node, child)
        child = following
    return 0


cdef void apply_role(Node* node) noexcept:
    cdef Text role = attribute(node.element, b"role")
    if node.kind != SPAN and node.kind != BLOCK:
        return
    if equals(role, b"table") or equals(role, b"grid"):
        node.kind, node.tag = TABLE, TAG_OTHER
    elif equals(role, b"row"):
        node.kind, node.tag = ROW, TAG_OTHER
    elif equals(role, b"cell") or equals(role, b"gridcell"):
        node.kind, node.tag = CELL, TAG_TD
    elif equals(role, b"columnheader") or equals(role, b"rowheader"):
        node.kind, node.tag = CELL, TAG_TH
