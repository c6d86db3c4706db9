/* A keyword spotter on a Cortex-M4, from the samples of a microphone to a word.
 *
 * An interrupt fills one buffer while the graph reads the other. The graph has the front end, and
 * keeps the overlap of frames and the last second of features itself. */
#include <stdatomic.h>

#include "examples/firmware/hardware.h"
#include "keywords.h" /* from chimera compile --emit-c */
#include "microphone.h"
#include "ports/board.h"

_Static_assert(KEYWORDS_INPUT_0_SAMPLE_RATE == MICROPHONE_HZ, "the graph is for another rate");

/* The emulator runs an instruction in a nanosecond, so its clock is hurried to suit a core that
 * runs 32 million a second. */
enum {
    CHUNK_MILLISECONDS = KEYWORDS_CHUNK * 1000 / MICROPHONE_HZ,
    TICK_MICROSECONDS = CHUNK_MILLISECONDS * 32
};

/* A word counts when it has led with this score, out of 256, for so many results in a row. */
enum {
    FIRST_WORD = 2, /* the labels before it are silence and unknown words */
    LEAST_SCORE = 200,
    LEAST_RESULTS = 3
};

static _Alignas(CHIMERA_ALIGNMENT) uint8_t arena[KEYWORDS_ARENA_SIZE];
static keywords_input_0_element buffers[2][KEYWORDS_CHUNK];
static keywords_output_0_element scores[KEYWORDS_OUTPUT_0_COUNT];

static atomic_uint chunks_written, chunks_read, chunks_lost;
static atomic_bool ended;

void board_tick(void)
{
    if (chunks_written - chunks_read == 2)
        chunks_lost++;
    else if (microphone_read(buffers[chunks_written % 2], KEYWORDS_CHUNK))
        chunks_written++;
    else
        ended = true;
}

static bool wait_for_chunk(void)
{
    while (chunks_read == chunks_written && !ended)
        continue;
    return chunks_read != chunks_written;
}

/* A word stays in the window for most of a second, and is told once. */
static void tell_word(const chimera *model)
{
    static size_t leader, results;
    size_t word = 0;
    for (size_t i = FIRST_WORD; i < KEYWORDS_OUTPUT_0_COUNT; i++)
        word = scores[i] - KEYWORDS_OUTPUT_0_ZERO_POINT >= LEAST_SCORE ? i : word;
    results = word == leader ? results + 1 : 1;
    leader = word;
    if (word && results == LEAST_RESULTS)
        board_printf("%s at %u ms\n", chimera_label(model, word),
                     (uint32_t)((chunks_read + 1) * CHUNK_MILLISECONDS));
}

static chimera_status listen_for_words(chimera *model)
{
    chimera_status status = chimera_bind(model, KEYWORDS_OUTPUT_0_NAME, scores, sizeof scores);
    ticks_start(TICK_MICROSECONDS);
    for (; status == CHIMERA_OK && wait_for_chunk(); chunks_read++) {
        status =
            chimera_bind(model, KEYWORDS_INPUT_0_NAME, buffers[chunks_read % 2], sizeof *buffers);
        if (status == CHIMERA_OK)
            status = chimera_run(model);
        if (status == CHIMERA_OK && chimera_ready(model))
            tell_word(model);
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        board_print("usage: keywords CLIP.wav...\n");
        return 2;
    }
    for (int i = 1; i < argc; i++) {
        const char *problem = microphone_add(argv[i]);
        if (problem) {
            board_printf("%s: %s\n", argv[i], problem);
            return 1;
        }
    }
    chimera *model;
    chimera_status status = chimera_load_subset(keywords_blob, KEYWORDS_BLOB_SIZE, arena,
                                                sizeof arena, keywords_ops, NULL, &model);
    if (status == CHIMERA_OK)
        status = listen_for_words(model);
    if (status != CHIMERA_OK)
        board_printf("chimera: %s\n", chimera_status_text(status));
    if (chunks_lost)
        board_printf("%u chunks were lost\n", (uint32_t)chunks_lost);
    return status != CHIMERA_OK || chunks_lost;
}
