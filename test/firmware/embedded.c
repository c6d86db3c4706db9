/* Measures a graph that --emit-c wrote, linked with just its own ops. The build renames its two
 * symbols to these. */
#include "lib/runtime/blob.h"
#include "test/firmware/measure.h"

extern const uint32_t graph_blob[];
extern const chimera_op *const graph_ops[];

static _Alignas(CHIMERA_ALIGNMENT) uint8_t memory[1 << 20];

int main(int argc, char **argv)
{
    const chm_header *blob = (const void *)graph_blob;
    graph g = {blob, blob->blob_bytes, graph_ops, memory, sizeof memory};
    return measure(&g, argc - 1, argv + 1);
}
