/* Reads the messages of onnx.proto. Each function lists the field numbers that it uses. */
#include "lib/compiler/onnx/model.h"

#include <string.h>

enum {
    MAX_ATTRIBUTES = 64,
    MAX_ITEMS = 20 * CHM_MAX_NODES /* nodes, names and attributes, each of which takes memory */
};

typedef struct parser {
    chm_job *job;
    size_t items;
    size_t nodes;
    int depth;
} parser;

static chm_onnx_graph *parse_graph(parser *p, chm_bytes message);

static const char *text_of(parser *p, chm_field field)
{
    if (field.bytes.size == 0 && field.number == 0)
        return "";
    if (++p->items > MAX_ITEMS)
        chm_fail(p->job, "the model has more than %d names; split it", MAX_ITEMS);
    return chm_field_text(p->job, field);
}

static const char *find_text(parser *p, chm_bytes message, uint64_t number)
{
    return text_of(p, chm_find_field(p->job, message, number));
}

/* Every item of a list has a name, so that counting names bounds the lists too. */
static const char *find_name(parser *p, chm_bytes message, uint64_t number)
{
    chm_field field = chm_find_field(p->job, message, number);
    field.number = number;
    return text_of(p, field);
}

static chm_onnx_stored parse_stored(parser *p, chm_bytes message)
{
    enum {
        DATA_TYPE = 2,
        NAME = 8
    };
    const uint64_t type = chm_find_field(p->job, message, DATA_TYPE).bits;
    return (chm_onnx_stored){find_name(p, message, NAME), (int64_t)(type & INT32_MAX), message};
}

static void parse_numbers(parser *p, chm_bytes message, chm_onnx_attribute *attribute)
{
    /* By AttributeType: the field that holds the numbers, and their encoding. */
    enum {
        TYPE = 20,
        FLOAT = 1,
        INT = 2,
        FLOATS = 6,
        INTS = 7
    };
    static const uint8_t fields[] = {[FLOAT] = 2, [INT] = 3, [FLOATS] = 7, [INTS] = 8};
    static const double zero = 0;
    const uint64_t type = chm_find_field(p->job, message, TYPE).bits;
    if (type > INTS || !fields[type])
        return;
    const chm_wire wire = type == FLOAT || type == FLOATS ? CHM_WIRE_32 : CHM_WIRE_VARINT;
    attribute->numbers = chm_repeated_numbers(p->job, message, fields[type], wire,
                                              CHM_MAX_TENSOR_ELEMENTS, &attribute->count);
    if (type <= INT && attribute->count == 0) { /* a writer may leave out a zero */
        attribute->numbers = &zero;
        attribute->count = 1;
    }
}

static void parse_attribute(parser *p, chm_bytes message, chm_onnx_attributes *list)
{
    enum {
        NAME = 1,
        STRING = 4,
        TENSOR = 5,
        GRAPH = 6,
        STRINGS = 9,
        REFERENCE = 21
    };
    if (list->count == MAX_ATTRIBUTES)
        chm_fail(p->job, "a node has more than %d attributes", MAX_ATTRIBUTES);
    chm_onnx_attribute attribute = {.name = find_name(p, message, NAME),
                                    .reference = find_text(p, message, REFERENCE)};
    parse_numbers(p, message, &attribute);
    for (chm_field field; chm_next_field(p->job, &message, &field);) {
        if (field.number == STRING || field.number == STRINGS) {
            chm_append_text(p->job, &attribute.texts, text_of(p, field));
        } else if (field.number == TENSOR) {
            const chm_onnx_stored stored = parse_stored(p, field.bytes);
            attribute.tensor = chm_duplicate(p->job, &stored, 1, sizeof stored);
        } else if (field.number == GRAPH) {
            attribute.graph = parse_graph(p, field.bytes);
        }
    }
    list->items = chm_grow(p->job, list->items, list->count, sizeof attribute);
    list->items[list->count++] = attribute;
}

static bool is_standard(const char *domain)
{
    return !*domain || strcmp(domain, "ai.onnx") == 0;
}

static const char *full_name(parser *p, const char *domain, const char *name, const char *overload)
{
    if (!is_standard(domain))
        name = chm_text(p->job, "%s.%s", domain, name);
    return *overload ? chm_text(p->job, "%s:%s", name, overload) : name;
}

static void parse_node(parser *p, chm_bytes message, chm_onnx_graph *graph)
{
    enum {
        INPUT = 1,
        OUTPUT = 2,
        NAME = 3,
        OP_TYPE = 4,
        ATTRIBUTE = 5,
        DOMAIN_NAME = 7,
        OVERLOAD = 8
    };
    if (++p->nodes > CHM_MAX_NODES)
        chm_fail(p->job, "the model has more than %d nodes; split it", CHM_MAX_NODES);
    chm_onnx_node node = {.name = find_text(p, message, NAME)};
    node.op = full_name(p, find_text(p, message, DOMAIN_NAME), find_text(p, message, OP_TYPE),
                        find_text(p, message, OVERLOAD));
    for (chm_field field; chm_next_field(p->job, &message, &field);) {
        if (field.number == INPUT || field.number == OUTPUT)
            chm_append_text(p->job, field.number == INPUT ? &node.inputs : &node.outputs,
                            text_of(p, field));
        else if (field.number == ATTRIBUTE)
            parse_attribute(p, field.bytes, &node.attributes);
    }
    for (size_t i = 0; !*node.name && i < node.outputs.count; i++)
        node.name = node.outputs.items[i];
    graph->nodes = chm_grow(p->job, graph->nodes, graph->node_count, sizeof node);
    graph->nodes[graph->node_count++] = node;
}

static chm_onnx_graph *parse_graph(parser *p, chm_bytes message)
{
    enum {
        NODE = 1,
        INITIALISER = 5,
        INPUT = 11,
        OUTPUT = 12,
        SPARSE_INITIALISER = 15
    };
    enum {
        INFO_NAME = 1,
        INFO_TYPE = 2
    };
    if (++p->depth > CHM_MAX_NESTING)
        chm_fail(p->job, "the model nests graphs more than %d deep", CHM_MAX_NESTING);
    chm_onnx_graph *g = chm_alloc(p->job, 1, sizeof *g);
    p->items++;
    for (chm_field field; chm_next_field(p->job, &message, &field);) {
        if (field.number == NODE) {
            parse_node(p, field.bytes, g);
        } else if (field.number == INITIALISER) {
            g->initialisers =
                chm_grow(p->job, g->initialisers, g->initialiser_count, sizeof *g->initialisers);
            g->initialisers[g->initialiser_count++] = parse_stored(p, field.bytes);
        } else if (field.number == INPUT) {
            g->input_types = chm_grow(p->job, g->input_types, g->inputs.count, sizeof(chm_bytes));
            g->input_types[g->inputs.count] = chm_find_field(p->job, field.bytes, INFO_TYPE).bytes;
            chm_append_text(p->job, &g->inputs, find_name(p, field.bytes, INFO_NAME));
        } else if (field.number == OUTPUT) {
            chm_append_text(p->job, &g->outputs, find_name(p, field.bytes, INFO_NAME));
        } else if (field.number == SPARSE_INITIALISER) {
            chm_fail(p->job, "sparse initialisers are not supported; store them dense");
        }
    }
    if (p->items > MAX_ITEMS)
        chm_fail(p->job, "the model has too many graphs; split it");
    p->depth--;
    return g;
}

static void parse_function(parser *p, chm_bytes message, chm_names *functions)
{
    enum {
        NAME = 1,
        INPUT = 4,
        OUTPUT = 5,
        NODE = 7,
        DOMAIN_NAME = 10,
        DEFAULT = 11,
        OVERLOAD = 13
    };
    chm_onnx_graph *body = chm_alloc(p->job, 1, sizeof *body);
    const char *name = full_name(p, find_text(p, message, DOMAIN_NAME), find_name(p, message, NAME),
                                 find_text(p, message, OVERLOAD));
    chm_names_put(p->job, functions, name, body);
    for (chm_field field; chm_next_field(p->job, &message, &field);) {
        if (field.number == INPUT || field.number == OUTPUT)
            chm_append_text(p->job, field.number == INPUT ? &body->inputs : &body->outputs,
                            text_of(p, field));
        else if (field.number == NODE)
            parse_node(p, field.bytes, body);
        else if (field.number == DEFAULT)
            parse_attribute(p, field.bytes, &body->defaults);
    }
}

chm_onnx_model chm_onnx_parse(chm_job *job, chm_bytes file)
{
    enum {
        GRAPH = 7,
        OPSET = 8,
        FUNCTION = 25
    };
    enum {
        OPSET_DOMAIN = 1,
        OPSET_VERSION = 2
    };
    parser p = {.job = job};
    chm_onnx_model model = {0};
    bool has_opsets = false;
    for (chm_field field; chm_next_field(job, &file, &field);) {
        if (field.number == GRAPH)
            model.graph = parse_graph(&p, field.bytes);
        else if (field.number == FUNCTION)
            parse_function(&p, field.bytes, &model.functions);
        else if (field.number == OPSET && is_standard(find_text(&p, field.bytes, OPSET_DOMAIN)))
            model.opset =
                (int64_t)(chm_find_field(job, field.bytes, OPSET_VERSION).bits & INT32_MAX);
        has_opsets |= field.number == OPSET;
    }
    if (!model.graph || !has_opsets)
        chm_fail(job,
                 "the ONNX model is cut short or damaged (it has no %s); export or copy it again",
                 model.graph ? "opset" : "graph");
    return model;
}

int64_t chm_onnx_parse_type(chm_job *job, chm_bytes message, chm_declared_input *input)
{
    enum {
        TENSOR = 1,
        ELEMENT = 1,
        SHAPE = 2,
        DIM = 1,
        DIM_VALUE = 1,
        DIM_NAME = 2
    };
    const chm_field tensor = chm_find_field(job, message, TENSOR);
    if (!tensor.number)
        chm_fail(job, "sequences, maps and optional values are not supported");
    chm_field shape = chm_find_field(job, tensor.bytes, SHAPE);
    input->shape.rank = shape.number ? 0 : -1;
    for (chm_field dim; chm_next_field(job, &shape.bytes, &dim);) {
        if (dim.number != DIM)
            continue;
        if (input->shape.rank == CHM_MAX_RANK)
            chm_fail(job, "it has more than %d axes", CHM_MAX_RANK);
        const chm_field value = chm_find_field(job, dim.bytes, DIM_VALUE);
        const chm_field name = chm_find_field(job, dim.bytes, DIM_NAME);
        /* Converters also mark an open dimension with 0 or -1. */
        const bool fixed = value.bits > 0 && value.bits <= INT64_MAX;
        input->dim_names[input->shape.rank] = name.bytes.size ? chm_field_text(job, name) : NULL;
        input->shape.dims[input->shape.rank++] = fixed ? (int64_t)value.bits : -1;
    }
    return (int64_t)(chm_find_field(job, tensor.bytes, ELEMENT).bits & INT32_MAX);
}
