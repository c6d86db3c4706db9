#include "test/firmware/measure.h"

#include <stdbool.h>
#include <string.h>

#include "lib/runtime/tools.h"
#include "ports/board.h"

typedef struct session {
    uint8_t *free, *end;
    chimera_options options;
    chimera *model;
    const char *input_path;
    uint8_t *outputs; /* all of them, one after another */
    size_t output_bytes;
    bool print_nodes;
    bool whole_nodes;
    uint64_t slice_start;
    uint32_t node_instructions, longest_slice;
} session;

static void *take(session *s, size_t bytes)
{
    uint8_t *start = s->free;
    size_t padded = (bytes + CHIMERA_ALIGNMENT - 1) / CHIMERA_ALIGNMENT * CHIMERA_ALIGNMENT;
    if (padded > (size_t)(s->end - start))
        return NULL;
    s->free += padded;
    return start;
}

static int after_slice(void *context, const chimera_progress *progress)
{
    session *s = context;
    uint32_t taken = (uint32_t)(board_instructions() - s->slice_start);
    s->longest_slice = taken > s->longest_slice ? taken : s->longest_slice;
    s->node_instructions += taken;
    if (s->print_nodes && progress->slices_done == progress->slices) {
        board_printf("node %u %u %s\n", progress->node, s->node_instructions, progress->name);
        s->node_instructions = 0;
    }
    s->slice_start = board_instructions();
    return 0;
}

static bool parse(session *s, int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        bool nodes = strcmp(argv[i], "--nodes") == 0;
        s->print_nodes |= nodes;
        if (nodes || strcmp(argv[i], "--slices") == 0)
            s->options.hook = after_slice;
        else if (strcmp(argv[i], "--whole-nodes") == 0)
            s->whole_nodes = true;
        else if (strcmp(argv[i], "--backend") == 0 && i + 1 < argc)
            s->options.backend = argv[++i];
        else if (strcmp(argv[i], "--input") == 0 && i + 1 < argc)
            s->input_path = argv[++i];
        else
            return false;
    }
    return true;
}

static bool succeeded(chimera_status status, const char *call)
{
    if (status != CHIMERA_OK)
        board_printf("%s: %s\n", call, chimera_status_text(status));
    return status == CHIMERA_OK;
}

static void fill_with_noise(uint8_t *bytes, size_t size)
{
    uint32_t state = 1;
    for (size_t i = 0; i < size; i++) {
        state = state * 1664525U + 1013904223U;
        bytes[i] = (uint8_t)(state >> 24);
    }
}

/* In exactly the arena that the blob asks for, having checked that one byte less is refused. */
static bool load(session *s, const graph *g)
{
    size_t size;
    if (!succeeded(chimera_arena_size(g->blob, g->blob_size, &size), "arena size"))
        return false;
    void *arena = take(s, size);
    if (arena)
        fill_with_noise(arena, size);
    if (chimera_load_subset(g->blob, g->blob_size, arena, size - 1, g->ops, &s->options,
                            &s->model) == CHIMERA_OK) {
        board_print("an arena one byte short was accepted\n");
        return false;
    }
    board_printf("arena %u\n", (uint32_t)size);
    board_paint_stack();
    chimera_status status =
        chimera_load_subset(g->blob, g->blob_size, arena, size, g->ops, &s->options, &s->model);
    board_printf("load_stack %u\n", (uint32_t)board_stack_used());
    return succeeded(status, "load");
}

static bool bind(session *s)
{
    chimera_tensor t;
    size_t bound = 0;
    s->outputs = s->free;
    for (size_t i = 0; chimera_output(s->model, i, &t) == CHIMERA_OK; i++, bound += t.size)
        if (!succeeded(chimera_bind(s->model, t.name, take(s, t.size), t.size), t.name))
            return false;
    s->output_bytes = (size_t)(s->free - s->outputs);
    for (size_t i = 0; chimera_input(s->model, i, &t) == CHIMERA_OK; i++, bound += t.size) {
        uint8_t *data = take(s, t.size);
        if (!succeeded(chimera_bind(s->model, t.name, data, t.size), t.name))
            return false;
        fill_with_noise(data, t.size);
    }
    board_printf("bound %u\n", (uint32_t)bound);
    return true;
}

/* FNV-1a. */
static uint32_t hash_bytes(uint32_t hash, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

/* To the nearest, for a count under 4 * 10^12. By long division, since libgcc's routine for 64 bits
 * would be counted as the model's code. */
static uint32_t thousands(uint64_t count)
{
    count += 500;
    uint32_t high = (uint32_t)(count >> 16), low = (uint32_t)count & 0xFFFF;
    return (high / 1000 << 16) + (high % 1000 << 16 | low) / 1000;
}

/* Prints the greatest instructions and stack of any sample, and one hash of all their outputs. */
static bool run(session *s, const chimera_tensor *input, const uint8_t *samples, size_t count)
{
    uint32_t hash = 2166136261U;
    uint64_t most = 0;
    size_t stack = 0;
    for (size_t i = 0; i < count; i++) {
        if (samples)
            chimera_bind(s->model, input->name, samples + i * input->size, input->size);
        board_paint_stack();
        uint64_t start = s->slice_start = board_instructions();
        chimera_status status = chimera_run(s->model);
        uint64_t taken = board_instructions() - start;
        size_t used = board_stack_used();
        if (!succeeded(status, "run"))
            return false;
        most = taken > most ? taken : most;
        stack = used > stack ? used : stack;
        hash = hash_bytes(hash, s->outputs, s->output_bytes);
    }
    board_printf("backend %s\nkilo_instructions %u\nrun_stack %u\nhash %x\n",
                 chimera_backend(s->model), thousands(most), (uint32_t)stack, hash);
    if (s->options.hook)
        board_printf("longest_slice %u\n", s->longest_slice);
    return true;
}

static bool run_file(session *s)
{
    chimera_tensor input;
    if (!succeeded(chimera_input(s->model, 0, &input), "input"))
        return false;
    size_t size = board_read_file(s->input_path, s->free, (size_t)(s->end - s->free));
    if (size == 0 || size % input.size != 0) {
        board_printf("%s: expected whole samples of %u bytes\n", s->input_path,
                     (uint32_t)input.size);
        return false;
    }
    return run(s, &input, s->free, size / input.size);
}

/* A hook cuts nodes into slices, which cost small layers a fifth more. This has no hook. */
static bool run_whole_nodes(session *s, const chm_header *blob)
{
    for (chm_cursor at = {0}; at.node < blob->nodes.count; chm_advance(blob, &at)) {
        uint64_t start = board_instructions();
        if (!succeeded(chm_run_node(s->model, &at), "run"))
            return false;
        board_printf("node %u %u\n", at.node, (uint32_t)(board_instructions() - start));
    }
    return true;
}

int measure(const graph *g, int argc, char **argv)
{
    session s = {.free = g->memory, .end = (uint8_t *)g->memory + g->memory_size};
    s.options = (chimera_options){.size = sizeof s.options, .hook_context = &s};
    if (!parse(&s, argc, argv)) {
        board_print("options: --backend NAME, --input FILE, --slices, --nodes, --whole-nodes\n");
        return 2;
    }
    if (!load(&s, g) || !bind(&s) || (s.whole_nodes && !run_whole_nodes(&s, g->blob)))
        return 1;
    return !(s.input_path ? run_file(&s) : run(&s, NULL, NULL, 1));
}
