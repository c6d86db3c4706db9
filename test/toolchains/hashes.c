/* hashes LIST: runs each blob that the file names, one to a line, on every back end that this build
 * has, and prints a hash of its outputs. Every toolchain must print the same hashes. */
#include <string.h>

#include "ops/core/backend.h"
#include "ops/core/fixed.h"
#include "ports/board.h"
#include "test/compatibility/triple.h"

enum {
    RUNS = 2 /* the second starts from the state that the first leaves */
};

static _Alignas(64) uint8_t memory[3600 << 10];
static size_t used;

static void *take(size_t size)
{
    size_t start = (used + 63) / 64 * 64;
    if (size > sizeof memory - start)
        return NULL;
    used = start + size;
    return memory + start;
}

/* Noise over the whole of an 8-bit type, and within the calibrated part of a wider one. */
static void fill(const chimera_tensor *input, void *data)
{
    uint32_t state = (uint32_t)input->count;
    for (size_t i = 0; i < input->count; i++) {
        state = state * 1664525U + 1013904223U;
        int32_t value = (int32_t)state >> (32 - 8 * chm_type_size(input->type));
        value = input->type == CHIMERA_UINT8   ? value + 128
                : input->type == CHIMERA_INT32 ? value % 3
                : input->type == CHIMERA_INT8  ? value
                                               : value / 2;
        chm_put(data, input->type, i, value);
    }
}

/* Binds all, with the outputs last. Returns where they start in the memory. */
static size_t bind_ports(chimera *model)
{
    chimera_tensor port;
    for (size_t i = 0; chimera_input(model, i, &port) == CHIMERA_OK; i++) {
        void *data = take(port.size);
        if (chimera_bind(model, port.name, data, port.size) == CHIMERA_OK)
            fill(&port, data);
    }
    size_t start = used;
    for (size_t i = 0; chimera_output(model, i, &port) == CHIMERA_OK; i++)
        chimera_bind(model, port.name, take(port.size), port.size);
    memset(memory + start, 0, used - start);
    return start;
}

/* FNV-1a, of the blob at the start of the memory. */
static chimera_status hash_outputs(size_t blob_size, chm_backend backend, uint32_t *hash)
{
    static const chimera_kernel *const kernels[] = {&triple_kernel, NULL};
    const chimera_options options = {
        .size = sizeof options, .backend = chm_backend_name(backend), .kernels = kernels};
    chimera *model;
    size_t size;
    used = blob_size;
    chimera_status status = chimera_arena_size(memory, blob_size, &size);
    if (status == CHIMERA_OK)
        status = chimera_load_with(memory, blob_size, take(size), size, &options, &model);
    if (status != CHIMERA_OK)
        return status;
    size_t outputs = bind_ports(model);
    *hash = 2166136261U;
    for (int run = 0; run < (chimera_state_size(model) ? RUNS : 1) && status == CHIMERA_OK; run++) {
        status = chimera_run(model);
        for (size_t i = outputs; i < used; i++)
            *hash = (*hash ^ memory[i]) * 16777619U;
    }
    return status;
}

static bool print_hash(const char *path)
{
    size_t size = board_read_file(path, memory, sizeof memory);
    uint32_t hashes[CHM_BACKENDS] = {0};
    for (chm_backend backend = CHM_PORTABLE; backend < CHM_BACKENDS; backend++) {
        if (!(chm_available_backends() >> backend & 1))
            continue;
        chimera_status status = hash_outputs(size, backend, &hashes[backend]);
        if (status != CHIMERA_OK || hashes[backend] != hashes[CHM_PORTABLE]) {
            board_printf("%s on %s: %s\n", path, chm_backend_name(backend),
                         status == CHIMERA_OK ? "other bits" : chimera_status_text(status));
            return false;
        }
    }
    board_printf("%x %s\n", hashes[CHM_PORTABLE], path);
    return true;
}

int main(int argc, char **argv)
{
    static char list[1 << 15];
    if (argc != 2 || !board_read_file(argv[1], list, sizeof list - 1)) {
        board_print("usage: hashes LIST\n");
        return 2;
    }
    bool passed = true;
    for (char *path = list, *end; (end = strchr(path, '\n')); path = end + 1) {
        *end = 0;
        passed &= print_hash(path);
    }
    board_print("back ends:");
    for (chm_backend backend = CHM_PORTABLE; backend < CHM_BACKENDS; backend++)
        if (chm_available_backends() >> backend & 1)
            board_printf(" %s", chm_backend_name(backend));
    board_print("\n");
    return !passed;
}
