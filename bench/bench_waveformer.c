#include "lib/cli/commands/commands.h"

int main(int argc, char **argv)
{
    return chm_bench_main("bench_waveformer", "waveformer", argc, argv);
}
