#include "test/runtime/fixture.h"

/* Adds a quarter to the counter and returns it. */
static float step(fixture *f)
{
    chimera_tensor x, y;
    float values[4] = {0.25F, 0.25F, 0.25F, 0.25F};
    chimera_input(f->model, 0, &x);
    chimera_output(f->model, 0, &y);
    cr_assert_eq(chimera_from_float(&x, values, f->x, NULL), CHIMERA_OK);
    cr_assert_eq(chimera_run(f->model), CHIMERA_OK);
    cr_assert_eq(chimera_to_float(&y, f->y, values), CHIMERA_OK);
    return values[3];
}

Test(state, lasts_until_reset)
{
    fixture *f = counter_fixture();
    prepare(f);
    cr_assert_eq(step(f), 1.25F);
    cr_assert_eq(step(f), 1.5F);
    cr_assert_eq(chimera_reset(f->model), CHIMERA_OK);
    cr_assert_eq(step(f), 1.25F);
}

Test(state, moves_between_models_of_one_blob)
{
    fixture *f = counter_fixture(), *other = chm_duplicate(test_job(), f, 1, sizeof *f);
    other->arena += 4 * ((f->arena_size + 15) / 16 * 16);
    prepare(f);
    prepare(other);
    step(f);
    step(f);
    cr_assert_eq(step(other), 1.25F);
    size_t size = chimera_state_size(f->model);
    uint8_t *saved = (uint8_t *)chm_alloc(test_job(), size + 1, 1) + 1;
    cr_assert_eq(chimera_save_state(f->model, saved, size - 1), CHIMERA_WRONG_SIZE);
    cr_assert_eq(chimera_save_state(f->model, saved, size), CHIMERA_OK);
    cr_assert_eq(chimera_restore_state(other->model, saved, size), CHIMERA_OK);
    cr_assert_eq(step(other), 1.75F);
}

Test(state, is_untouched_by_a_bad_restore)
{
    fixture *f = counter_fixture(), *stranger = counter_fixture();
    prepare(f);
    ((chm_entry_record *)chm_at(stranger->blob, stranger->blob->metadata.offset))->value++;
    reseal(stranger);
    prepare(stranger);
    size_t size = chimera_state_size(f->model);
    uint8_t *saved = chm_alloc(test_job(), size, 1);
    cr_assert_eq(chimera_save_state(f->model, saved, size), CHIMERA_OK);
    step(f);
    cr_assert_eq(chimera_restore_state(stranger->model, saved, size), CHIMERA_WRONG_STATE);
    for (size_t i = 0; i < size; i++) {
        cr_assert_eq(chimera_restore_state(f->model, saved, i), CHIMERA_TRUNCATED);
        saved[i] ^= 2;
        chimera_status wanted = i / 4 == 1 ? CHIMERA_NEWER_VERSION
                                : i < 20   ? CHIMERA_WRONG_STATE
                                           : CHIMERA_BAD_CHECKSUM;
        cr_assert_eq(chimera_restore_state(f->model, saved, size), wanted);
        saved[i] ^= 2;
    }
    cr_assert_eq(step(f), 1.5F);
    cr_assert_eq(chimera_reset(NULL), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_save_state(f->model, NULL, size), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_restore_state(f->model, NULL, size), CHIMERA_BAD_ARGUMENT);
}
