"""The visible tree that sift and the renderer work on: plain structs, in arrays that the tree owns."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8

from ccrawl_assets.extractors.native.memory cimport push
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute, has_attribute, tag_name

cdef enum:
    NODES_AT_A_TIME = 1024


@cython.final
cdef class Tree:
    def __cinit__(self, Dom dom not None):
        self.dom, self.arena, self.owned_texts = dom, Arena(), []
        self.deferred, self.labels = {}, {}

    cdef Node* new_node(self, int kind) except NULL:
        if self.newest_nodes.count == self.newest_nodes.room:
            self.newest_nodes = self.arena.empty(NODES_AT_A_TIME, sizeof(Node))
        cdef Node* node = <Node*>push(&self.newest_nodes, sizeof(Node))
        node.kind = kind
        self.node_count += 1
        return node

    cdef Node* new_text(self, Text text) except NULL:
        cdef Node* node = self.new_node(TEXT)
        node.text, node.chars = text, count_visible(text)
        return node

    cdef Node* new_like(self, int kind, Node* model) except NULL:
        """With the model's place and attributes, and no children."""
        cdef Node* node = self.new_node(kind)
        node.parent, node.element, node.classes = model.parent, model.element, model.classes
        node.tag, node.attributes = model.tag, model.attributes
        return node

    cdef Text own(self, str text) except *:
        cdef bytes encoded = text.encode("utf-8", "replace")
        self.owned_texts.append(encoded)
        return borrowed(encoded)

    cdef Node* new_deferred(self, int kind, int chars, object write) except NULL:
        """Its text is `write(view)`, called only if something reads it. Until then `chars` is an estimate."""
        cdef Node* node = self.new_node(kind)
        node.chars, self.deferred[<size_t>node] = chars, write
        return node

    cdef Text text(self, Node* node) except *:
        if not node.text.data and node.kind in (MATH, MATH_BLOCK, CODE_BLOCK):
            node.text = self.own(self.deferred[<size_t>node](self.view(node)))
        return node.text

    cdef int collect_text(self, Node* node, Buffer out) except -1:
        cdef Node* child = node.first
        if node.kind >= BREAK:
            out.write(b" ")
        out.add(self.text(node))
        while child:
            self.collect_text(child, out)
            child = child.next
        return 0

    cdef str plain_text(self, Node* node):
        """All the text below, on one line."""
        cdef Buffer written = Buffer(), collapsed = Buffer()
        self.collect_text(node, written)
        collapsed.add_collapsed(written.text(), True)
        return decoded(collapsed.text()).rstrip()

    cdef NodeView view(self, Node* node):
        if not node:
            return None
        cdef NodeView view = NodeView.__new__(NodeView)
        view.tree, view.node = self, node
        return view

    @property
    def body(self):
        return self.view(self.root)



@cython.final
@cython.freelist(64)
cdef class NodeView:
    """A node for Python, which looks at the few that need more thought than speed."""

    def __eq__(self, other):
        return type(other) is NodeView and self.node == (<NodeView>other).node

    @property
    def kind(self):
        return self.node.kind

    @property
    def tag(self):
        return decoded(tag_name(self.node.element))

    @property
    def chars(self):
        return self.node.chars

    @property
    def link_chars(self):
        return self.node.link_chars

    @property
    def text(self):
        return decoded(self.tree.text(self.node))

    @property
    def parts(self):
        """Of a code block: the elements that hold its code."""
        return self.tree.view(self.node.source).children if self.node.source else []

    @property
    def label(self):
        """Of a code block: the language that is written beside it."""
        return self.tree.labels.get(<size_t>self.node, "")

    @label.setter
    def label(self, str label not None):
        self.tree.labels[<size_t>self.node] = label

    @property
    def parent(self):
        return self.tree.view(self.node.parent)

    @property
    def children(self):
        cdef list children = []
        cdef Node* child = self.node.first
        while child:
            children.append(self.tree.view(child))
            child = child.next
        return children

    def outermost(self, *kinds):
        """The nodes of these kinds below it, but not those inside each other."""
        cdef list found = [], pending = self.children[::-1]
        while pending:
            view = pending.pop()
            if view.kind in kinds:
                found.append(view)
            else:
                pending += view.children[::-1]
        return found

    def get(self, str name not None):
        """An attribute's value, or an empty string."""
        return decoded(attribute(self.node.element, PyUnicode_AsUTF8(name)))

    def has(self, str name not None):
        return has_attribute(self.node.element, PyUnicode_AsUTF8(name))

    def holds(self, *kinds):
        for kind in kinds:
            if holds(self.node, kind):
                return True
        return False

    def plain_text(self):
        return self.tree.plain_text(self.node)

    def drop(self):
        self.node.dropped = True
