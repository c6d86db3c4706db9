/* STRIP and LINES against their headers' definitions, taken a byte at a time. */
#include "test/support/support.h"

#include "ops/loop/lines.h"
#include "ops/loop/strip.h"

#include <string.h>

enum {
    ROUNDS = 400
};

static int32_t between(int32_t low, int32_t high)
{
    return low + (int32_t)random_values(1, 0, high - low + 0.999)[0];
}

static uint8_t *noise(size_t count)
{
    uint8_t *bytes = chm_alloc(test_job(), count, 1);
    const double *values = random_values(count, 0, 255.9);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)values[i];
    return bytes;
}

static chm_moving_window random_window(int32_t size)
{
    int32_t bytes = between(1, size);
    return (chm_moving_window){(uint32_t)bytes, between(-2 * size, size),
                               (uint32_t)between(0, bytes), (uint32_t)between(1, 2 * size)};
}

/* -1 if outside the tensor. */
static int64_t place_of(const chm_moving_window *w, uint32_t trip, uint32_t k)
{
    int64_t place = w->start + (int64_t)trip * w->advance + k;
    return place >= 0 && place < w->length ? place : -1;
}

/* Also checks that an operand one byte shorter is refused. */
static void run_checked(const chimera_op *op, chm_call *call)
{
    chm_work work = {1, 1, 0};
    for (int i = 0; i < 2; i++) {
        chm_call shorter = *call;
        cr_assert(!shorter.bytes[i]-- || !op->check(&shorter, &work));
    }
    cr_assert(op->check(call, &work));
    for (uint32_t step = 0; step < work.steps; step++)
        op->run(call, step, step + 1);
}

static void check_strip(chm_strip_params p, uint32_t trip)
{
    uint32_t output_row = p.mode == CHM_STRIP_STORE ? p.window.length : p.window.bytes;
    uint32_t input_row = p.mode == CHM_STRIP_FETCH ? p.window.length : p.window.bytes;
    uint8_t *output = noise(p.rows * output_row), *input = noise(p.rows * input_row);
    uint8_t *expected = chm_duplicate(test_job(), output, p.rows, output_row);
    for (uint32_t i = 0; i < p.rows * p.window.bytes; i++) {
        uint32_t row = i / p.window.bytes, k = i % p.window.bytes;
        int64_t place = place_of(&p.window, trip, k);
        if (place >= 0)
            expected[row * output_row + (p.mode == CHM_STRIP_STORE ? place : k)] =
                input[row * input_row + (p.mode == CHM_STRIP_FETCH ? place : k)];
        else if (p.mode == CHM_STRIP_FETCH)
            expected[i] = (uint8_t)p.fill;
    }
    run_checked(&chimera_op_strip, &(chm_call){&p,
                                               sizeof p,
                                               {p.rows * output_row, p.rows * input_row},
                                               .data = {output, input},
                                               .trip = trip});
    cr_assert_arr_eq(output, expected, p.rows * output_row);
}

Test(loop, a_strip_copies_what_is_inside_its_tensor)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        chm_strip_params p = {random_window(round % 40 < 3 ? 3 * CHM_STRIP_STEP : 40),
                              round % CHM_STRIP_MODES, (uint32_t)between(1, 4), round % 256};
        check_strip(p, round % 50 == 49 ? UINT16_MAX : (uint32_t)between(0, 4));
    }
}

Test(loop, lines_make_a_window_out_of_what_each_trip_adds)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        chm_lines_params p = {random_window(40), round % 256};
        uint32_t kept = p.window.bytes - p.window.advance;
        p.window.start = -(int32_t)kept - between(0, 9); /* so that no history precedes trip 0 */
        const uint8_t *tensor = noise(p.window.length);
        uint8_t *history = noise(kept);
        for (uint32_t trip = 0; trip < 8; trip++) {
            uint8_t *window = noise(p.window.bytes);
            for (uint32_t k = kept; k < p.window.bytes; k++)
                if (place_of(&p.window, trip, k) >= 0)
                    window[k] = tensor[place_of(&p.window, trip, k)];
            run_checked(
                &chimera_op_lines,
                &(chm_call){
                    &p, sizeof p, {p.window.bytes, kept}, .data = {window, history}, .trip = trip});
            for (uint32_t k = 0; k < p.window.bytes; k++) {
                int64_t place = place_of(&p.window, trip, k);
                cr_assert_eq(window[k], place < 0 ? p.fill : tensor[place]);
            }
        }
    }
}
