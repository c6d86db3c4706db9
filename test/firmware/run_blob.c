/* run_blob GRAPH.chm [OPTION]...: measures any blob on a board, with all ops linked. */
#include "ops/all.h"
#include "ports/board.h"
#include "test/firmware/measure.h"

/* MobileNetV2's blob, arena and input take 4.8 MB. */
static _Alignas(64) uint8_t memory[5 << 20];

int main(int argc, char **argv)
{
    size_t size = argc > 1 ? board_read_file(argv[1], memory, sizeof memory) : 0;
    if (size == 0) {
        board_print("usage: run_blob GRAPH.chm [OPTION]...\n");
        return 2;
    }
    size_t used = (size + 63) / 64 * 64;
    graph g = {memory, size, chm_all_ops, memory + used, sizeof memory - used};
    return measure(&g, argc - 2, argv + 2);
}
