"""Finds lexbor's functions in selectolax, which exports them but does not promise to.

A version that lacks one, or lays the parser's structs out in another way, fails here at import.
"""

from posix.dlfcn cimport RTLD_NOW, dlopen, dlsym

import os

import selectolax
import selectolax.lexbor as library

cdef void* handle = dlopen(os.fsencode(library.__file__), RTLD_NOW)


cdef int require(bint holds, str problem) except -1:
    if not holds:
        raise ImportError(
            f"ccrawl-assets cannot use selectolax {selectolax.__version__}: {problem}. "
            "Install one that it was tested with: pip install selectolax==1.0.2"
        )
    return 0


cdef int bind(void* slot, str name) except -1:
    (<void**>slot)[0] = dlsym(handle, name.encode()) if handle else NULL
    return require((<void**>slot)[0] != NULL, f"it does not export {name}")


bind(&lexbor.create_parser, "lxb_html_parser_create")
bind(&lexbor.init_parser, "lxb_html_parser_init")
bind(&lexbor.destroy_parser, "lxb_html_parser_destroy")
bind(&lexbor.set_scripting, "lxb_html_parser_scripting_set_noi")
bind(&lexbor.set_options, "lxb_html_parser_dom_opt_set_noi")
bind(&lexbor.tokenizer, "lxb_html_parser_tokenizer_noi")
bind(&lexbor.tree_builder, "lxb_html_parser_tree_noi")
bind(&lexbor.begin, "lxb_html_parse_chunk_begin")
bind(&lexbor.feed, "lxb_html_parse_chunk_process")
bind(&lexbor.end, "lxb_html_parse_chunk_end")
bind(&lexbor.in_body, "lxb_html_tree_insertion_mode_in_body")
bind(&lexbor.in_cell, "lxb_html_tree_insertion_mode_in_cell")
bind(&lexbor.data_state, "lxb_html_tokenizer_state_data_before")
bind(&lexbor.script_state, "lxb_html_tokenizer_state_script_data_before")
bind(&lexbor.style_state, "lxb_html_tokenizer_state_rawtext_before")
bind(&lexbor.tag_names, "lxb_html_tokenizer_tags_noi")
bind(&lexbor.count_entries, "lexbor_dobject_allocated_noi")
bind(&lexbor.tag_id_by_name, "lxb_tag_id_by_name_noi")
bind(&lexbor.token_attribute, "lxb_html_token_find_attr")
bind(&lexbor.formatting_marker, "lxb_html_tree_active_formatting_marker")
bind(&lexbor.delete_from_stack, "lexbor_array_delete")
bind(&lexbor.insertion_place, "lxb_html_tree_appropriate_place_inserting_node")
bind(&lexbor.create_comment, "lxb_dom_document_create_comment")
bind(&lexbor.remove, "lxb_dom_node_remove_wo_events")
bind(&lexbor.insert_before, "lxb_dom_node_insert_before_wo_events")
bind(&lexbor.insert_after, "lxb_dom_node_insert_after_wo_events")
bind(&lexbor.allocate, "lexbor_mraw_alloc")
bind(&lexbor.destroy_document, "lxb_html_document_destroy")
bind(&lexbor.body, "lxb_html_document_body_element_noi")
bind(&lexbor.serialize, "lxb_html_serialize_tree_str")
bind(&lexbor.tag_name, "lxb_dom_element_local_name")
bind(&lexbor.text_content, "lxb_dom_node_text_content")
bind(&lexbor.attribute_name, "lxb_dom_attr_local_name_noi")

# A parser that is kept, since its table of names gives each tag's id.
cdef void* probe = lexbor.create_parser()
if not probe or lexbor.init_parser(probe):
    raise MemoryError
cdef Tokenizer* tokenizer = lexbor.tokenizer(probe)
cdef TokenHandler build = tokenizer.handler
cdef bint token_fits = False


cdef size_t tag_id_of(str name) except? 0:
    """Zero for a name that HTML does not have."""
    return lexbor.tag_id_by_name(lexbor.tag_names(tokenizer), name.encode(), len(name))


cdef Token* inspect(Tokenizer* source, Token* token, void* context) noexcept:
    global token_fits, PRIVATE_NAME
    cdef TokenAttribute* first = lexbor.token_attribute(source, token, b"id", 2)
    token_fits = (
        token.tag_id == tag_id_of("b")
        and token.type == SELF_CLOSING
        and token.first_attribute == first
        and first.value_size == 3
        and <const char*>first.value_start + 3 == first.value_end
        and first.next == lexbor.token_attribute(source, token, b"own", 3)
    )
    PRIVATE_NAME = first.next.name if token_fits else NULL
    return build(source, token, context)


cdef int check_layouts() except -1:
    """No pointer in a struct is followed until the fields around it have proved to be in their places."""
    cdef bytes tag = b"<b id=one own=two />"
    lexbor.set_scripting(probe, True)
    cdef DomNode* document = lexbor.begin(probe)
    cdef TreeBuilder* builder = lexbor.tree_builder(probe)
    require(
        tokenizer.handler_context == builder and tokenizer.tag_names == lexbor.tag_names(tokenizer),
        "its tokenizer has changed",
    )
    require(builder.tokenizer == tokenizer and builder.document == document, "its tree builder has changed")
    require(builder.frameset_ok == builder.scripting == 1, "its tree builder's flags have changed")
    tokenizer.handler = inspect
    lexbor.feed(probe, tag, len(tag))
    require(token_fits, "its tokens have changed")
    require(lexbor.count_entries(tokenizer.attribute_names.entries) == 1, "its tables of names have changed")
    require(builder.open_elements.length == 3 and builder.formatting.length == 1, "its stacks have changed")
    require(builder.mode == lexbor.in_body, "its modes have changed")
    return check_nodes(builder.open_elements.nodes[1], builder.open_elements.nodes[2])


cdef int check_nodes(DomNode* body, DomNode* bold) except -1:
    global PRIVATE_ID
    cdef bint is_linked = bold.parent == body and body.first_child == body.last_child == bold and not bold.next
    is_linked = is_linked and body.previous != NULL and body.previous.next == body and not bold.user
    require(is_linked and bold.type == ELEMENT_NODE and bold.tag_id == tag_id_of("b"), "its nodes have changed")
    cdef size_t size = (<size_t*>bold)[-1]  # as its allocator notes it
    require(bold.namespace == HTML_NAMESPACE and sizeof(DomElement) < size <= ELEMENT_SIZE, "its elements have changed")
    cdef DomAttribute* first = (<DomElement*>bold).first_attribute
    require(first != NULL and first.owner == bold and first.value.size == 3, "its attributes have changed")
    PRIVATE_ID = first.next.node.tag_id
    cdef DomNode* comment = lexbor.create_comment(lexbor.tree_builder(probe).document, b"four", 4)
    return require((<DomText*>comment).content.size == 4, "its texts have changed")


check_layouts()
TEXT_ID = tag_id_of("#text")
