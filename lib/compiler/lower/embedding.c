/* A large constant table that rows are picked from is stored in few bits, with a scale for each
 * row. */
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/quantise/quantise.h"
#include "ops/movement/gather.h"

/* `scales` are in units of `unit`. Returns the table's SNR, as a ratio of powers. */
static double round_rows(const chm_tensor *table, chimera_type type, void *values, int32_t *scales,
                         double unit)
{
    size_t rows = (size_t)table->shape.dims[0], length = chm_count(table) / rows;
    double limit = chm_type_range(type).high, signal = 0, noise = 1e-300;
    for (size_t row = 0; row < rows; row++) {
        const double *data = table->data + row * length;
        scales[row] =
            (int32_t)fmax(ceil(chm_magnitude(chm_range_of(data, length)) / limit / unit), 1);
        const double scale = scales[row] * unit, inverse = 1 / scale;
        for (size_t i = 0; i < length; i++) {
            int32_t value = (int32_t)(data[i] * inverse + copysign(0.5, data[i]));
            chm_put(values, type, row * length + i, value);
            signal += data[i] * data[i];
            noise += (data[i] - value * scale) * (data[i] - value * scale);
        }
    }
    return signal / noise;
}

typedef struct rounded_table {
    chm_buffer *values;
    chm_buffer *scales;
    double unit;
} rounded_table;

/* Rows with large outliers need 16 bits even where 8 were asked for. */
static rounded_table round_table(chm_program *program, const chm_tensor *table, chimera_type type)
{
    const double least_snr = 4000; /* 36 dB */
    size_t rows = (size_t)table->shape.dims[0];
    double largest = fmax(chm_magnitude(chm_range_of(table->data, chm_count(table))), 1e-30);
    double unit = largest / chm_type_range(type).high * 0x1p-30;
    void *values = chm_alloc(program->job, chm_count(table), chm_type_size(type));
    int32_t *scales = chm_alloc(program->job, rows, sizeof *scales);
    if (round_rows(table, type, values, scales, unit) < least_snr && type == CHIMERA_INT8) {
        chm_release(values);
        return round_table(program, table, CHIMERA_INT16);
    }
    return (rounded_table){chm_stored(program, type, values, chm_count(table)),
                           chm_stored(program, CHIMERA_INT32, scales, rows), unit};
}

static chm_term picked_rows(chm_program *program, const chm_node *node, chm_buffer *table,
                            chm_format format)
{
    chm_buffer *indices = chm_buffer_as(program, node->inputs[1], CHM_WHOLE_NUMBERS);
    uint32_t rows = (uint32_t)node->inputs[0]->shape.dims[0],
             length = (uint32_t)table->count / rows;
    chm_gather_params params = {1, rows, (uint32_t)indices->count, length};
    chm_buffer *operands[] = {chm_temporary(program, format, indices->count * length), table,
                              indices};
    chm_add_instruction(program, CHM_OP_GATHER, &params, sizeof params, operands, 3);
    return (chm_term){operands[0], format, CHM_SHAPE((int64_t)indices->count, length)};
}

void chm_lower_lookup(chm_program *program, const chm_node *node)
{
    const chm_tensor *table = node->inputs[0];
    if (chm_is_embedding(node) && table->quantisation && table->quantisation->channels == 1) {
        chm_buffer *stored = chm_buffer_of(program, table);
        chm_term rows = picked_rows(program, node, stored, stored->format);
        chm_lower_conversion(program, chm_buffer_of(program, node->outputs[0]), rows.buffer);
    } else if (chm_is_embedding(node) && (node->bits == 8 || node->bits == 16)) {
        rounded_table r =
            round_table(program, table, node->bits == 8 ? CHIMERA_INT8 : CHIMERA_INT16);
        chm_term rows =
            picked_rows(program, node, r.values, (chm_format){r.values->format.type, 1, 0});
        chm_term scales =
            picked_rows(program, node, r.scales, (chm_format){CHIMERA_INT32, r.unit, 0});
        chm_lower_terms(program, chm_buffer_of(program, node->outputs[0]), CHM_NO_CLAMP, CHM_MUL,
                        rows, scales);
    } else {
        chm_lower_gather(program, node);
    }
}
