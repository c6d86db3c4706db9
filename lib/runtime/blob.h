/* The records of a blob, as docs/format.md specifies them, and ways to reach them in a blob that
 * has been verified. Offsets count from the start of the blob; text is an offset into `texts`. */
#ifndef CHM_BLOB_H
#define CHM_BLOB_H

#include "ops/core/op.h"

enum {
    CHM_BLOB_MAGIC = 0x424D4843, /* "CHMB" */
    CHM_BLOB_VERSION = 1,
    CHM_CHECKED_FROM = 16, /* the checksum covers the rest */
};

typedef struct chm_section {
    uint32_t offset;
    uint32_t count;
} chm_section;

/* A 64-bit count that needs only 4-byte alignment. */
typedef struct chm_count64 {
    uint32_t low;
    uint32_t high;
} chm_count64;

typedef struct chm_header {
    uint32_t magic;
    uint32_t version;
    uint32_t blob_bytes; /* a multiple of 16 */
    uint32_t checksum;
    uint32_t arena_bytes;   /* for one thread, instance included */
    uint32_t scratch_bytes; /* the most that a node with several lanes needs */
    uint32_t input_count;   /* the first ports */
    uint32_t flags;
    chm_section ports;
    chm_section tensors;
    chm_section nodes;
    chm_section labels;   /* text offsets */
    chm_section metadata; /* chm_entry_record */
    chm_section texts;    /* bytes; the last is 0 */
    chm_section state;    /* bytes: what a reset copies to the start of the arena's data */
    chm_count64 source_macs;
} chm_header;

typedef enum chm_space {
    CHM_IN_BLOB,
    CHM_IN_ARENA, /* offsets count from the end of the instance */
    CHM_IN_PORT,  /* offsets count from the start of the bound buffer */
} chm_space;

typedef struct chm_tensor_record {
    uint8_t space;
    uint8_t type;
    uint16_t port;
    uint32_t offset;
    uint32_t bytes;
    /* For tools; running ignores the rest. */
    uint32_t name;
    uint32_t scale; /* the bits of an IEEE 754 single */
    int32_t zero;
    uint32_t whole;     /* the tensor that this is a part of, or itself */
    uint32_t last_node; /* after which no part of the whole is used */
} chm_tensor_record;

enum {
    CHM_FILL_NONE,
    CHM_FILL_REPEAT
};

typedef struct chm_port_record {
    uint32_t name;
    uint32_t tensor;
    uint32_t source_type; /* text, as NumPy spells it */
    uint32_t sample_rate;
    uint32_t fill; /* what to do with a short clip */
    uint32_t rank;
    uint32_t shape[CHIMERA_MAX_RANK];
} chm_port_record;

typedef struct chm_node_record {
    uint32_t op;
    uint32_t name;
    uint32_t custom;      /* text: the name of a custom op */
    chm_section operands; /* uint32 tensor indices */
    chm_section params;   /* bytes */
    uint32_t lanes;
    uint32_t steps;
    uint32_t wave;       /* lanes that may run at once; waves start at its multiples */
    chm_section scratch; /* bytes in the arena's data, for the first thread */
    chm_count64 macs;
    chm_count64 source_macs;
} chm_node_record;

typedef struct chm_entry_record {
    uint32_t key;
    uint32_t value;
} chm_entry_record;

static inline const void *chm_at(const chm_header *blob, uint32_t offset)
{
    return (const uint8_t *)blob + offset;
}

static inline const chm_port_record *chm_ports(const chm_header *blob)
{
    return chm_at(blob, blob->ports.offset);
}

static inline const chm_tensor_record *chm_tensors(const chm_header *blob)
{
    return chm_at(blob, blob->tensors.offset);
}

static inline const chm_node_record *chm_nodes(const chm_header *blob)
{
    return chm_at(blob, blob->nodes.offset);
}

static inline const chm_tensor_record *chm_operand(const chm_header *blob,
                                                   const chm_node_record *node, uint32_t index)
{
    const uint32_t *indices = chm_at(blob, node->operands.offset);
    return &chm_tensors(blob)[indices[index]];
}

/* Empty for an offset outside the texts, so that names need no verification. */
static inline const char *chm_text_at(const chm_header *blob, uint32_t text)
{
    return chm_at(blob, blob->texts.offset + chm_min(text, blob->texts.count - 1));
}

static inline uint64_t chm_value64(chm_count64 count)
{
    return (uint64_t)count.high << 32 | count.low;
}

/* The arena starts with the instance and its bindings. The size is part of the format. */
enum {
    CHM_INSTANCE_BYTES = 176,
    CHM_BINDING_BYTES = 8
};

static inline uint32_t chm_instance_bytes(uint32_t ports)
{
    return (CHM_INSTANCE_BYTES + CHM_BINDING_BYTES * ports + 63) & ~63U;
}

/* Of `bytes` at any address; a multiple of 16. Any change to one word changes the result. */
uint32_t chm_checksum(const void *data, size_t bytes);

/* A port's second name, or NULL. */
const char *chm_alias_of(const chm_header *blob, uint32_t port);

/* The port that has this name, or else this alias; the number of ports if there is none. */
uint32_t chm_find_port(const chm_header *blob, const char *name);

/* The call that a node's check sees: no data and no scratch. */
void chm_describe_call(const chm_header *blob, const chm_node_record *node, chm_call *call);

#endif
