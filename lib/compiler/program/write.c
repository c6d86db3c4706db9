/* Lays a planned program out as a blob: header, records, constants, texts. */
#include "lib/compiler/program/write.h"
#include "lib/base/names.h"

#include <string.h>

typedef struct writer {
    chm_job *job;
    const chm_program *program;
    bool trimmed;
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    char *texts;
    size_t texts_size;
    chm_names text_offsets;
    chm_names constant_offsets; /* by size and checksum */
    uint32_t *record_of;        /* by buffer index; 0, the absent tensor, until it is listed */
    const chm_use *uses;
    chm_tensor_record *tensors;
    uint32_t tensor_count;
} writer;

/* Appends `size` bytes, or zeros for NULL, and returns their offset. */
static uint32_t append_bytes(writer *w, const void *data, size_t size, size_t alignment)
{
    size_t offset = (w->size + alignment - 1) / alignment * alignment;
    if (offset + size >= CHM_TOO_LARGE)
        chm_fail(w->job, "the blob would be larger than its limit of 1 GiB");
    if (offset + size > w->capacity) {
        w->capacity = 2 * (offset + size);
        uint8_t *larger = chm_alloc(w->job, w->capacity, 1);
        if (w->bytes)
            memcpy(larger, w->bytes, w->size);
        chm_release(w->bytes);
        w->bytes = larger;
    }
    if (data && size)
        memcpy(w->bytes + offset, data, size);
    w->size = offset + size;
    return (uint32_t)offset;
}

static chm_section append_section(writer *w, const void *records, size_t count, size_t size)
{
    return (chm_section){append_bytes(w, records, count * size, 16), (uint32_t)count};
}

static uint32_t text(writer *w, const char *words)
{
    words = words ? words : "";
    uint32_t *offset = chm_names_get(&w->text_offsets, words);
    if (offset)
        return *offset;
    offset = chm_alloc(w->job, 1, sizeof *offset);
    *offset = (uint32_t)w->texts_size;
    chm_names_put(w->job, &w->text_offsets, words, offset);
    do {
        w->texts = chm_grow(w->job, w->texts, w->texts_size, 1);
        w->texts[w->texts_size++] = *words;
    } while (*words++);
    return *offset;
}

static uint32_t inner_name(writer *w, const char *name)
{
    return text(w, w->trimmed ? NULL : name);
}

static uint32_t store_once(writer *w, const void *data, size_t size)
{
    uint8_t tail[16] = {0};
    if (w->trimmed)
        memcpy(tail, (const uint8_t *)data + size / 16 * 16, size % 16);
    const char *key =
        chm_text(w->job, "%zu %x %x", size, (unsigned)chm_checksum(data, size / 16 * 16),
                 (unsigned)chm_checksum(tail, sizeof tail));
    uint32_t *offset = chm_names_get(&w->constant_offsets, key);
    if (offset && memcmp(w->bytes + *offset, data, size) == 0)
        return *offset;
    offset = chm_alloc(w->job, 1, sizeof *offset);
    *offset = append_bytes(w, data, size, size >= (w->trimmed ? 4096 : 256) ? 64 : 16);
    chm_names_put(w->job, &w->constant_offsets, key, offset);
    return *offset;
}

static uint32_t add_record(writer *w, chm_tensor_record record)
{
    w->tensors = chm_grow(w->job, w->tensors, w->tensor_count, sizeof record);
    w->tensors[w->tensor_count] = record;
    return w->tensor_count++;
}

static chm_tensor_record record_for(writer *w, const chm_buffer *buffer, const chm_buffer *whole)
{
    float scale = (float)buffer->format.scale;
    chm_tensor_record record = {
        .space = (uint8_t)whole->space,
        .type = (uint8_t)buffer->format.type,
        .port = (uint16_t)whole->port,
        .bytes = (uint32_t)chm_buffer_bytes(buffer),
        .name = inner_name(w, buffer->name),
        .zero = buffer->format.zero,
        .last_node = (uint32_t)w->uses[whole->index].last,
    };
    memcpy(&record.scale, &scale, sizeof scale);
    return record;
}

/* The index of a buffer's record, which is made on first use. */
static uint32_t tensor_index(writer *w, chm_buffer *buffer)
{
    if (!buffer || !buffer->count)
        return 0;
    size_t offset;
    const chm_buffer *whole = chm_whole(buffer, &offset);
    if (!w->record_of[whole->index]) {
        chm_tensor_record record = record_for(w, whole, whole);
        record.offset = whole->space == CHM_IN_BLOB ? store_once(w, whole->data, record.bytes)
                                                    : (uint32_t)whole->offset;
        record.whole = w->tensor_count;
        w->record_of[whole->index] = add_record(w, record);
    }
    if (!w->record_of[buffer->index]) {
        chm_tensor_record record = record_for(w, buffer, whole);
        record.whole = w->record_of[whole->index];
        record.offset = w->tensors[record.whole].offset + (uint32_t)offset;
        w->record_of[buffer->index] = add_record(w, record);
    }
    return w->record_of[buffer->index];
}

static chm_count64 count64(uint64_t value)
{
    return (chm_count64){(uint32_t)value, (uint32_t)(value >> 32)};
}

/* Writes the instruction's constants, operand list and parameters. */
static chm_node_record write_instruction(writer *w, uint32_t index)
{
    const chm_instruction *instruction = w->program->instructions[index];
    uint32_t operands[CHM_MAX_OPERANDS], count = 0;
    for (uint32_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        operands[i] = tensor_index(w, instruction->operands[i]);
        count = operands[i] ? i + 1 : count;
    }
    chm_node_record record = {
        .op = instruction->op,
        .name = inner_name(w, instruction->name),
        .lanes = instruction->work.lanes,
        .steps = instruction->work.steps,
        .wave = instruction->wave,
        .scratch = {(uint32_t)instruction->scratch_offset, instruction->work.scratch_bytes},
        .macs = count64(instruction->macs),
        .source_macs = count64(instruction->source_macs),
    };
    record.custom = text(w, instruction->custom);
    record.operands = (chm_section){append_bytes(w, operands, count * sizeof *operands, 4), count};
    const size_t bytes = instruction->params_bytes;
    record.params = w->trimmed && bytes
                        ? (chm_section){store_once(w, instruction->params, bytes), (uint32_t)bytes}
                        : append_section(w, instruction->params, bytes, 1);
    return record;
}

static void write_nodes(writer *w, chm_header *header)
{
    size_t count = w->program->instruction_count;
    chm_node_record *nodes = chm_alloc(w->job, count, sizeof *nodes);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = write_instruction(w, i);
        if (nodes[i].lanes > 1)
            header->scratch_bytes = chm_max(header->scratch_bytes, nodes[i].scratch.count);
    }
    header->nodes = append_section(w, nodes, count, sizeof *nodes);
}

static chm_section write_ports(writer *w)
{
    const chm_graph *graph = w->program->graph;
    size_t count = graph->input_count + graph->output_count;
    chm_port_record *records = chm_alloc(w->job, count, sizeof *records);
    for (size_t i = 0; i < count; i++) {
        const chm_port *port =
            i < graph->input_count ? &graph->inputs[i] : &graph->outputs[i - graph->input_count];
        records[i].name = text(w, port->name);
        records[i].tensor = tensor_index(w, w->program->ports[i]);
        records[i].source_type = text(w, port->source_type);
        records[i].sample_rate = port->sample_rate;
        records[i].fill = port->sample_rate ? CHM_FILL_REPEAT : CHM_FILL_NONE;
        records[i].rank = (uint32_t)port->tensor->shape.rank;
        for (uint32_t axis = 0; axis < records[i].rank; axis++)
            records[i].shape[axis] = (uint32_t)port->tensor->shape.dims[axis];
    }
    return append_section(w, records, count, sizeof *records);
}

static chm_section write_state(writer *w)
{
    chm_section state = append_section(w, NULL, w->program->state_bytes, 1);
    for (size_t i = 0; i < w->program->buffer_count; i++) {
        const chm_buffer *buffer = w->program->buffers[i];
        if (buffer->state)
            memcpy(w->bytes + state.offset + buffer->offset, buffer->data,
                   chm_buffer_bytes(buffer));
    }
    return state;
}

static void write_metadata(writer *w, const chm_metadata *metadata, chm_header *header)
{
    uint32_t *labels = chm_alloc(w->job, metadata->labels.count, sizeof *labels);
    for (size_t i = 0; i < metadata->labels.count; i++)
        labels[i] = text(w, metadata->labels.items[i]);
    header->labels = append_section(w, labels, metadata->labels.count, sizeof *labels);
    chm_entry_record *entries = chm_alloc(w->job, metadata->count, sizeof *entries);
    for (size_t i = 0; i < metadata->count; i++) {
        entries[i].key = text(w, metadata->entries[i].key);
        entries[i].value = text(w, metadata->entries[i].value);
    }
    header->metadata = append_section(w, entries, metadata->count, sizeof *entries);
}

const chm_header *chm_write_blob(chm_job *job, const chm_program *program,
                                 const chm_metadata *metadata)
{
    writer w = {.job = chm_job_child(job), .program = program, .trimmed = metadata->trimmed};
    w.record_of = chm_alloc(w.job, program->buffer_count, sizeof *w.record_of);
    w.uses = chm_find_uses(w.job, program);
    chm_header header = {.magic = CHM_BLOB_MAGIC, .version = CHM_BLOB_VERSION};
    append_bytes(&w, NULL, sizeof header, 16);
    add_record(&w, (chm_tensor_record){.type = CHIMERA_INT8, .name = text(&w, "")});

    header.input_count = (uint32_t)program->graph->input_count;
    header.source_macs = count64(program->graph->source_macs);
    header.ports = write_ports(&w);
    size_t arena_bytes = chm_instance_bytes(header.ports.count) + program->data_bytes;
    if (arena_bytes >= CHM_TOO_LARGE)
        chm_fail(job, "the arena would be %zu bytes; the limit is 1 GiB", arena_bytes);
    header.arena_bytes = (uint32_t)arena_bytes;
    write_nodes(&w, &header);
    header.tensors = append_section(&w, w.tensors, w.tensor_count, sizeof *w.tensors);
    header.state = write_state(&w);
    write_metadata(&w, metadata, &header);
    header.texts = append_section(&w, w.texts, w.texts_size, 1);
    header.blob_bytes = append_bytes(&w, NULL, 0, 16);

    chm_header *blob = chm_duplicate(job, w.bytes, w.size, 1);
    *blob = header;
    blob->checksum = chm_checksum(chm_at(blob, CHM_CHECKED_FROM), w.size - CHM_CHECKED_FROM);
    chm_job_free(w.job);
    return blob;
}

bool chm_has_op(const chm_header *blob, uint32_t op)
{
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        if (chm_nodes(blob)[i].op == op)
            return true;
    return false;
}
