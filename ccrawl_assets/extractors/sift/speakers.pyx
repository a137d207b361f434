"""Finds who wrote a post. The line that names them is barred, since the name is written above the message."""

from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .verdicts cimport *

import re

cdef enum:
    MAX_NAME_CHARS = 40
    NAME_LEVELS = 4  # between an element that is marked as a name, and the name
    BESIDE_A_NAME = 80  # the most that its line holds besides, such as a rank and a date

NAME = re.compile(
    r"(?:(?:posted |post |written |erstellt )?(?:by|von|par|por|di) )?"
    r"@?([^:：»|]*?[^\W\d_][^:：»|]*?)(?: says| wrote| said)?:?",
    re.I,
)
NO_NAME = re.compile(
    r"profile|user ?name.*|.*click to .*|view .*|(?:sign|log) ?(?:up|in)\b.*|register|reply|quote|posts?|members?"
    r"|facebook|twitter|admin\w+|moderator|author|op|.*\d:\d.*|.* ago|.*\b20\d\d\b.*\d.*",
    re.I,
)


cdef str speaker_of(Verdicts verdicts, Py_ssize_t first_block, Py_ssize_t end_block, Element* message, bint sure):
    """The likeliest name that the markup marks in these blocks, outside the message. `sure` asks for a clear mark."""
    cdef Layout layout = verdicts.layout
    cdef Mention* mention
    cdef Mention* chosen = NULL
    cdef int clues, worth, best = worth_of(NAMES_USER) * sure, outer_clues = 0
    cdef Node* outer = NULL
    cdef Py_ssize_t index
    cdef str name = ""
    for index in range(first_mention(layout, first_block), first_mention(layout, end_block)):
        mention = mention_at(layout, index)
        if not mention.clues & IS_PERSON or is_spoken_of(verdicts, mention):
            continue
        if message and message.first_block < mention.block < message.end_block:
            continue
        if message and chosen and chosen.block <= message.first_block < mention.block:
            continue  # someone who liked it
        clues = mention.clues | (outer_clues if is_inside(mention.node, outer) else 0)
        outer, outer_clues = mention.node, clues & NAMES_AUTHOR
        worth = worth_of(clues)
        if may_be_name(mention):
            if worth > best or (chosen and is_inside(mention.node, chosen.node) and worth == best):
                text = layout.tree.plain_text(mention.node)
                if (found := NAME.fullmatch(text)) and not NO_NAME.fullmatch(text):
                    chosen, best, name = mention, worth, found[1]
    if chosen and block_at(layout, chosen.block).size < chosen.node.chars + BESIDE_A_NAME:
        bar(verdict_at(verdicts, chosen.block))
    return name


cdef Py_ssize_t first_name_line(Layout layout, Element* post) except -2:
    """The number of the block at a post's top that holds only a person's name, or -1. No message holds it."""
    cdef Py_ssize_t index
    cdef Mention* mention
    for index in range(first_mention(layout, post.first_block), first_mention(layout, post.end_block)):
        mention = mention_at(layout, index)
        if mention.clues & IS_PERSON and may_be_name(mention):
            return mention.block if block_at(layout, mention.block).size <= MAX_NAME_CHARS else -1
    return -1


cdef Py_ssize_t first_mention(Layout layout, Py_ssize_t block) except -1:
    """The index of the first in this block or a later one."""
    cdef Py_ssize_t low = 0, high = layout.mentions.count, middle
    while low < high:
        middle = (low + high) // 2
        if mention_at(layout, middle).block < block:
            low = middle + 1
        else:
            high = middle
    return low


cdef bint is_spoken_of(Verdicts verdicts, Mention* mention) except -1:
    """A name inside a paragraph, after its start."""
    cdef Verdict* verdict = verdict_at(verdicts, mention.block)
    if not (verdict.keep and verdict.block.size > mention.node.chars + BESIDE_A_NAME):
        return False
    return not is_inside(mention.node, node_at(verdicts.layout, verdict.block.first_node))


cdef bint is_inside(Node* node, Node* outer) noexcept:
    cdef int levels = 0
    while node and node != outer and levels < NAME_LEVELS:
        node, levels = node.parent, levels + 1
    return node != NULL and node == outer


cdef int worth_of(int clues) noexcept:
    return 4 * (clues & NAMES_AUTHOR != 0) + 3 * (clues & LINKS_TO_PROFILE != 0) + 2 * (clues & NAMES_USER != 0)


cdef bint may_be_name(Mention* mention) noexcept:
    if mention.node.kind == LIST or is_avatar(mention.node):
        return False
    return 1 < mention.node.chars <= MAX_NAME_CHARS and not mention.clues & NAMES_DATE and not holds_lines(mention.node)


cdef bint is_avatar(Node* node) noexcept:
    """Without a picture it shows an initial, and perhaps a status."""
    cdef Node* child = node.first
    while child and not child.chars:
        child = child.next
    return child != NULL and (child.chars == 1 and contains(child.classes, b"avatar") or is_avatar(child))


cdef bint holds_lines(Node* node) noexcept:
    """A name with a rank under it."""
    cdef Node* child = node.first
    while child and child.chars != node.chars:
        child = child.next
    return holds_lines(child) if child else node.kinds_below >> BREAK != 0
