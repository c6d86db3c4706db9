#include "ops/all.h"
#include "test/runtime/fixture.h"

#include <string.h>

Test(load, takes_exactly_the_stated_arena)
{
    fixture *f = dense_fixture();
    size_t size;
    cr_assert_eq(chimera_arena_size(f->blob, f->blob_size, &size), CHIMERA_OK);
    cr_assert_eq(size, f->arena_size);
    cr_assert_eq(chimera_load(f->blob, f->blob_size, f->arena, size, &f->model), CHIMERA_OK);
    f->arena_size--;
    cr_assert_eq(load(f), CHIMERA_SMALL_ARENA);
    cr_assert_eq(f->error.needed, size);
    cr_assert_null(f->model);
}

Test(load, refuses_every_cut)
{
    fixture *f = counter_fixture();
    for (size_t size = 0; size < f->blob_size; size++) {
        void *cut = chm_duplicate(test_job(), f->blob, size, 1);
        cr_assert_eq(chimera_load(cut, size, f->arena, f->arena_size, &f->model),
                     size < 4 ? CHIMERA_NOT_A_BLOB : CHIMERA_TRUNCATED);
        chm_release(cut);
    }
}

Test(load, refuses_every_flipped_bit)
{
    fixture *f = counter_fixture();
    size_t accepted = 0;
    for (size_t bit = 0; bit < 8 * f->blob_size; bit++) {
        ((uint8_t *)f->blob)[bit / 8] ^= 1 << bit % 8;
        accepted += load(f) == CHIMERA_OK;
        ((uint8_t *)f->blob)[bit / 8] ^= 1 << bit % 8;
    }
    cr_assert_eq(accepted, 0);
    ((uint8_t *)f->blob)[f->blob_size / 2] ^= 1;
    cr_assert_eq(load(f), CHIMERA_BAD_CHECKSUM);
}

Test(load, names_a_newer_version)
{
    fixture *f = counter_fixture();
    f->blob->version++;
    cr_assert_eq(load(f), CHIMERA_NEWER_VERSION);
    cr_assert_not_null(strstr(chimera_status_text(CHIMERA_NEWER_VERSION), "newer"));
}

Test(load, refuses_misaligned_memory)
{
    fixture *f = counter_fixture();
    uint8_t *moved = chm_alloc(test_job(), f->blob_size + 16, 1);
    for (size_t offset = 1; offset <= 16; offset++) {
        chimera_status wanted = offset == 16 ? CHIMERA_OK : CHIMERA_MISALIGNED;
        memcpy(moved + offset, f->blob, f->blob_size);
        cr_assert_eq(chimera_load(moved + offset, f->blob_size, f->arena, f->arena_size, &f->model),
                     wanted);
        cr_assert_eq(
            chimera_load(f->blob, f->blob_size, f->arena + offset, f->arena_size, &f->model),
            wanted);
    }
}

Test(load, refuses_missing_arguments)
{
    fixture *f = counter_fixture();
    size_t size = f->arena_size;
    cr_assert_eq(chimera_arena_size(NULL, 0, &size), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_arena_size(f->blob, f->blob_size, NULL), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_load(f->blob, f->blob_size, NULL, size, &f->model), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_load(f->blob, f->blob_size, f->arena, size, NULL), CHIMERA_BAD_ARGUMENT);
    f->options.threads = 2;
    f->arena_size *= 8;
    cr_assert_eq(load(f), CHIMERA_BAD_ARGUMENT);
    cr_assert_str_eq(f->error.name, "parallel_for");
    f->options.threads = SIZE_MAX;
    cr_assert_eq(load(f), CHIMERA_BAD_ARGUMENT);
    cr_assert_str_eq(f->error.name, "threads");
}

Test(load, reads_options_of_other_sizes)
{
    fixture *f = counter_fixture();
    struct {
        chimera_options known;
        size_t later;
    } longer = {{.size = sizeof longer}, 0};
    size_t size;
    cr_assert_eq(chimera_arena_size_with(f->blob, f->blob_size, &longer.known, &size), CHIMERA_OK);
    longer.later = 1;
    cr_assert_eq(chimera_arena_size_with(f->blob, f->blob_size, &longer.known, &size),
                 CHIMERA_BAD_ARGUMENT);
    f->options.size = 0;
    cr_assert_eq(load(f), CHIMERA_BAD_ARGUMENT);
}

Test(load, picks_a_back_end_by_name)
{
    fixture *f = counter_fixture();
    f->options.backend = "portable";
    cr_assert_eq(load(f), CHIMERA_OK);
    cr_assert_str_eq(chimera_backend(f->model), "portable");
    f->options.backend = "abacus";
    cr_assert_eq(load(f), CHIMERA_NO_BACKEND);
    cr_assert_str_eq(f->error.name, "abacus");
}

Test(load, needs_only_the_ops_that_the_graph_uses)
{
    fixture *f = dense_fixture();
    const chimera_op *ops[8] = {chm_find_op(chm_all_ops, chm_nodes(f->blob)[0].op)};
    cr_assert_eq(chimera_load_subset(f->blob, f->blob_size, f->arena, f->arena_size, ops,
                                     &f->options, &f->model),
                 CHIMERA_MISSING_OP);
    cr_assert_eq(f->error.node, 1);
    ops[1] = chm_find_op(chm_all_ops, chm_nodes(f->blob)[1].op);
    cr_assert_eq(chimera_load_subset(f->blob, f->blob_size, f->arena, f->arena_size, ops,
                                     &f->options, &f->model),
                 CHIMERA_OK);
}

Test(load, refuses_a_node_that_writes_an_input_or_the_blob)
{
    fixture *f = dense_fixture();
    const chm_node_record *node = &chm_nodes(f->blob)[0];
    chm_tensor_record *written = (chm_tensor_record *)chm_operand(f->blob, node, 0);
    written->offset = 0;
    for (int space = CHM_IN_BLOB; space <= CHM_IN_PORT; space++) {
        written->space = (uint8_t)space;
        reseal(f);
        cr_assert_eq(load(f), space == CHM_IN_ARENA ? CHIMERA_OK : CHIMERA_MALFORMED);
    }
}

/* A later release may give them a meaning, which this one would miss. */
Test(load, refuses_flags_that_it_does_not_know)
{
    fixture *f = dense_fixture();
    for (int bit = 0; bit < 32; bit++) {
        f->blob->flags = 1U << bit;
        reseal(f);
        cr_assert_eq(load(f), CHIMERA_NEWER_VERSION);
    }
}

Test(load, refuses_parameters_and_operands_that_it_does_not_know)
{
    fixture *f = dense_fixture();
    for (uint32_t i = 0; i < f->blob->nodes.count; i++) {
        chm_node_record *node = (chm_node_record *)&chm_nodes(f->blob)[i];
        node->params.count += 4;
        reseal(f);
        cr_assert_eq(load(f), CHIMERA_MALFORMED);
        cr_assert_eq(f->error.node, (int32_t)i);
        node->params.count -= 4;
    }
    chm_node_record *first = (chm_node_record *)chm_nodes(f->blob);
    uint32_t *operands = (uint32_t *)chm_at(f->blob, first->operands.offset);
    cr_assert_eq(first->operands.count, chm_find_op(chm_all_ops, first->op)->operands);
    operands[first->operands.count++] = operands[1];
    reseal(f);
    cr_assert_eq(load(f), CHIMERA_MALFORMED);
    cr_assert_eq(f->error.node, 0);
}

/* Whatever loads must run without touching the input or the bytes past the arena. */
Test(load, is_safe_with_any_word_changed)
{
    static const uint32_t words[] = {0, 1, 16, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
    fixture *f = counter_fixture();
    int32_t first_input = f->x[0];
    size_t ran = 0, refused = 0;
    for (uint32_t *word = &f->blob->arena_bytes; word < (uint32_t *)f->blob + f->blob_size / 4;
         word++) {
        uint32_t original = *word;
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            *word = words[i];
            reseal(f);
            if (load(f) == CHIMERA_OK && chimera_bind(f->model, "x", f->x, 16) == CHIMERA_OK &&
                chimera_bind(f->model, "y", f->y, 16) == CHIMERA_OK)
                ran += chimera_run(f->model) == CHIMERA_OK;
            else
                refused++;
        }
        *word = original;
    }
    cr_assert(ran > 0 && refused > 0);
    cr_assert_eq(f->x[0], first_input);
    cr_assert_eq(f->y[4], 0);
    cr_assert_arr_eq(f->arena + f->arena_size, f->arena + 2 * f->arena_size, f->arena_size);
}

Test(load, has_a_text_for_each_status)
{
    for (int a = CHIMERA_OK; a <= CHIMERA_BUILD_FAILED + 1; a++)
        for (int b = CHIMERA_OK; b < a; b++)
            cr_assert_str_neq(chimera_status_text(a), chimera_status_text(b));
}
