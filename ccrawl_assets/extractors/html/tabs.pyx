"""Puts each tab's label above its panel, since Markdown shows all the panels one after another."""

cimport cython

from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute
from .node cimport *
from .tags cimport *

import re

LABELS = re.compile(r"(?:^|\s)(?:tablist|tabbed-labels|nav-tabs)(?:\s|$)")
PANEL = re.compile(r"(?:^|\s)(?:tabpanel|tabbed-block|tab-pane)(?:\s|$)")

cdef enum:
    MAX_LABEL_CHARS = 60


@cython.final
cdef class Tabs:
    def __cinit__(self, Tree tree):
        self.tree, self.labels, self.panels = tree, [], []

    cdef int note(self, Node* node, int depth) except -1:
        """For a finished element whose role or class speaks of tabs."""
        cdef Node* label = node
        names = f"{decoded(attribute(node.element, b'role'))} {decoded(node.classes)}"
        if LABELS.search(names):
            while label.first and label.first == label.last:
                label = label.first
            self.labels = [view for view in self.tree.view(label).children if view.chars]
            self.panels, self.depth = [], depth
        elif self.depth and PANEL.search(names):
            self.panels.append(self.tree.view(node))
        return 0

    cdef int settle(self) except -1:
        """Called for each element around the labels, until one holds the panels too."""
        cdef NodeView label, panel
        cdef Node* term
        if len(self.labels) == len(self.panels) > 1:
            for label, panel in zip(self.labels, self.panels):
                text = label.plain_text()
                if panel.chars and label.chars <= MAX_LABEL_CHARS and not starts_with_heading(panel.node):
                    term = self.tree.new_node(TERM)
                    adopt(term, self.tree.new_text(self.tree.own(text)))
                    prepend(panel.node, term)
                label.node.dropped = True
        self.depth = 0 if self.panels else self.depth - 1
        return 0


cdef bint starts_with_heading(Node* node) noexcept:
    while node and node.kind != HEADING:
        node = node.first
        while node and not node.chars:
            node = node.next
    return node != NULL
