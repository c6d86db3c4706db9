/* Gestures from an armband, on a Cortex-M4 with 1 MB of flash and 256 KB of RAM, and no operating
 * system, heap or floating point. The graph is waveformer-small.
 *
 * An interrupt puts frames of interleaved samples in a ring buffer. The main loop takes a window at
 * a time and classifies it, while the next one arrives and chimera's hook feeds the watchdog. */
#include <stdatomic.h>

#include "armband.h"
#include "hardware.h"
#include "ports/board.h"
#include "waveformer.h" /* from chimera compile --emit-c */

enum {
    WINDOW_FRAMES = WAVEFORMER_INPUT_0_DIM_3,
    RING_FRAMES = 2048 /* a power of two, so that the counts may wrap */
};

/* The emulator runs an instruction in a nanosecond, so these suit a core ten times as fast as a
 * real one: the watchdog allows two million instructions. */
enum {
    FRAME_MICROSECONDS = 1000000 / ARMBAND_HZ / 10,
    WATCHDOG_MICROSECONDS = 2000
};

static int8_t ring[RING_FRAMES][ARMBAND_ELECTRODES];
static atomic_uint frames_written, frames_read, frames_lost;

static _Alignas(CHIMERA_ALIGNMENT) uint8_t arena[WAVEFORMER_ARENA_SIZE];
static waveformer_input_0_element window[ARMBAND_ELECTRODES][WINDOW_FRAMES];
static waveformer_output_0_element logits[WAVEFORMER_OUTPUT_0_COUNT];

void board_tick(void)
{
    if (frames_written - frames_read == RING_FRAMES) {
        frames_lost++;
        return;
    }
    armband_read(ring[frames_written % RING_FRAMES]);
    frames_written++;
}

/* The graph wants a row for each electrode, of sensor counts as they come. */
static void fill_window(void)
{
    for (int time = 0; time < WINDOW_FRAMES; time++, frames_read++) {
        while (frames_read == frames_written)
            continue;
        watchdog_feed();
        const int8_t *frame = ring[frames_read % RING_FRAMES];
        for (int electrode = 0; electrode < ARMBAND_ELECTRODES; electrode++)
            window[electrode][time] = frame[electrode];
    }
}

static int after_slice(void *context, const chimera_progress *progress)
{
    (void)context;
    (void)progress;
    watchdog_feed();
    return 0;
}

static chimera_status load(chimera **model)
{
    const chimera_options options = {.size = sizeof options, .hook = after_slice};
    chimera_status status = chimera_load_subset(waveformer_blob, WAVEFORMER_BLOB_SIZE, arena,
                                                sizeof arena, waveformer_ops, &options, model);
    if (status == CHIMERA_OK)
        status = chimera_bind(*model, WAVEFORMER_INPUT_0_NAME, window, sizeof window);
    if (status == CHIMERA_OK)
        status = chimera_bind(*model, WAVEFORMER_OUTPUT_0_NAME, logits, sizeof logits);
    return status;
}

static size_t likeliest(void)
{
    size_t best = 0;
    for (size_t i = 1; i < WAVEFORMER_OUTPUT_0_COUNT; i++)
        best = logits[i] > logits[best] ? i : best;
    return best;
}

int main(void)
{
    chimera *model;
    chimera_status status = load(&model);
    watchdog_start(WATCHDOG_MICROSECONDS);
    ticks_start(FRAME_MICROSECONDS);
    for (int i = 0; i < ARMBAND_GESTURES && status == CHIMERA_OK; i++) {
        fill_window();
        status = chimera_run(model);
        if (status == CHIMERA_OK)
            board_printf("%s\n", chimera_label(model, likeliest()));
    }
    if (status != CHIMERA_OK)
        board_printf("chimera: %s\n", chimera_status_text(status));
    if (frames_lost)
        board_printf("%u frames were lost\n", (uint32_t)frames_lost);
    return status != CHIMERA_OK || frames_lost;
}
