"""What each tag means."""

from ccrawl_assets.extractors.native.names cimport NameTable, name_hash
from ccrawl_assets.extractors.native.text cimport Text

from .lexbor cimport lexbor, tag_id_of

KINDS = {
    UNSEEN: "head title style iframe noembed noframes svg canvas audio video datalist rp template meta link base "
            "source track param col colgroup",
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
           "form header hgroup legend main nav p search section summary tbody tfoot thead",
    HEADING: "h1 h2 h3 h4 h5 h6",
    LIST: "ul ol menu dir",
    ITEM: "li",
    TERM: "dt",
    QUOTE: "blockquote",
    TABLE: "table",
    ROW: "tr",
    CELL: "td th",
    PREFORMATTED: "pre xmp listing plaintext",
    RULE: "hr",
}
TRAITS = {
    VOID: "area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr",
    RAW_TEXT: "script style iframe noembed noframes noscript title textarea xmp plaintext",
    FORMATTING: "a b big code em font i nobr s small strike strong tt u",
    WRAPPER: "article center div section",
    SELF_ENDING: "li dd dt option optgroup rt rp tr td th tbody thead tfoot caption colgroup",
    TABLE_PART: "table tbody thead tfoot tr",
    WHOLE_PAGE: "html body",
    PLAIN_INLINE: "span label time abbr cite sub sup picture",
    PLAIN_BLOCK: "div p ul ol li dl h1 h2 h3 h4 h5 h6 article section aside header footer nav main figure figcaption "
                 "blockquote",
    STEERS_PARSING: "input annotation-xml form",
}
cdef NameTable KINDS_BY_NAME = NameTable(KINDS)


cdef int fill_facts() except -1:
    cdef int tag_id
    for tag_id in range(KNOWN_IDS):
        FACTS[tag_id] = TagFacts(TAG_OTHER, SPAN, 0)
    for kind, names in KINDS.items():
        for name in names.split():
            facts_of(tag_id_of(name)).kind = kind
    for trait, names in TRAITS.items():
        for name in names.split():
            facts_of(tag_id_of(name)).traits |= trait
    for name, tag in (<object>TAG_OTHER).__class__.__members__.items():
        facts_of(tag_id_of(name.removeprefix("TAG_").lower())).tag = tag
    FACTS[0] = TagFacts(TAG_OTHER, SPAN, 0)  # for every other name, and those above that lexbor does not know
    return 0


fill_facts()


cdef Kind kind_of_custom(DomNode* element) noexcept:
    """For a name that lexbor has no number for."""
    cdef size_t size = 0
    cdef const unsigned char* name = lexbor.tag_name(element, &size)
    return <Kind>(KINDS_BY_NAME.get(name_hash(Text(name, size))) or SPAN)
