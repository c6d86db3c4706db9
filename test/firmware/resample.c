/* The resampler on a board: a hash of its output for noise, and for each pair of rates the
 * instructions that an output sample takes. */
#include "chimera/resample.h"
#include "ports/board.h"

enum {
    OUTPUTS = 1600,
    PIECE = 160
};

static uint32_t hash = 2166136261U, noise = 1;

/* Returns the instructions for each output, leaving out those that make the noise. */
static uint32_t resample_noise(uint32_t from, uint32_t to)
{
    static chimera_resampler resampler;
    static int16_t piece[PIECE], output[OUTPUTS];
    if (chimera_resampler_init(&resampler, from, to) != CHIMERA_OK)
        return 0;
    uint32_t instructions = 0;
    for (size_t made = 0; made < OUTPUTS;) {
        for (size_t i = 0; i < PIECE; i++) {
            noise = noise * 1664525 + 1013904223;
            piece[i] = (int16_t)(noise >> 16);
        }
        const int16_t *next = piece;
        size_t count = PIECE;
        const uint64_t before = board_instructions();
        made += chimera_resample(&resampler, &next, &count, output + made, OUTPUTS - made);
        instructions += (uint32_t)(board_instructions() - before);
    }
    for (size_t i = 0; i < OUTPUTS; i++)
        hash = (hash ^ (uint16_t)output[i]) * 16777619;
    return instructions / OUTPUTS;
}

int main(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    static const uint32_t rates[] = {8000, 11025, 22050, 44100, 48000};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        board_printf("from_%u %u\n", rates[i], resample_noise(rates[i], 16000));
    board_printf("hash %x\n", hash);
    return 0;
}
