#include "lib/cost/hardware.h"

#include "ops/core/bytes.h"

#define FIELD(name)                                                                                \
    {                                                                                              \
#name, offsetof(chimera_hardware, name)                                                    \
    }

static const struct {
    const char *name;
    size_t offset;
} fields[CHM_HARDWARE_FIELDS] = {
    FIELD(array_rows),
    FIELD(array_columns),
    FIELD(cores),
    FIELD(macs_per_pe),
    FIELD(clock_hz),
    FIELD(lrm_bytes),
    FIELD(ocm_bytes),
    FIELD(ocm_bytes_per_cycle),
    FIELD(read_bytes_per_second),
    FIELD(write_bytes_per_second),
    FIELD(axi_bits),
};

enum {
    SMALLEST_SIDE = 8
};

const char *chm_field_name(size_t field)
{
    return fields[field].name;
}

uint64_t chm_field_value(const chimera_hardware *hardware, size_t field)
{
    uint64_t value;
    chm_memcpy(&value, (const char *)hardware + fields[field].offset, sizeof value);
    return value;
}

const char *chm_bad_figure(const chimera_hardware *hardware)
{
    for (size_t i = 0; i < CHM_HARDWARE_FIELDS; i++)
        if (chm_field_value(hardware, i) == 0 ||
            chm_field_value(hardware, i) > CHIMERA_HARDWARE_MAX)
            return fields[i].name;
    return NULL;
}

static chimera_hardware square_array(uint64_t side)
{
    return (chimera_hardware){
        .array_rows = side,
        .array_columns = side,
        .cores = 1,
        .macs_per_pe = 8,
        .clock_hz = 1000000000,
        .lrm_bytes = 4 << 10,
        .ocm_bytes = UINT64_C(4) << 20,
        .ocm_bytes_per_cycle = chm_usual_ocm_bandwidth(side, side),
        .read_bytes_per_second = UINT64_C(8) << 30,
        .write_bytes_per_second = UINT64_C(8) << 30,
        .axi_bits = 256,
    };
}

chimera_status chimera_target(const char *name, chimera_hardware *hardware)
{
    static const char *const names[] = {"QC-N", "QC-P", "QC-U"};
    if (!name || !hardware || hardware->size < sizeof *hardware)
        return CHIMERA_BAD_ARGUMENT;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!chm_same_text(name, names[i]))
            continue;
        size_t size = hardware->size;
        chm_memset(hardware, 0, size);
        *hardware = square_array((uint64_t)SMALLEST_SIDE << i);
        hardware->size = size;
        return CHIMERA_OK;
    }
    return CHIMERA_BAD_ARGUMENT;
}

static bool is_smallest_with(const chimera_hardware *hardware, uint64_t macs, uint64_t clock_hz)
{
    chimera_hardware published = square_array(SMALLEST_SIDE);
    published.macs_per_pe = macs;
    published.clock_hz = clock_hz;
    for (size_t i = 0; i < CHM_HARDWARE_FIELDS; i++)
        if (chm_field_value(hardware, i) != chm_field_value(&published, i))
            return false;
    return true;
}

bool chm_is_calibrated(const chimera_hardware *hardware)
{
    return is_smallest_with(hardware, 8, 500000000) || is_smallest_with(hardware, 16, 1000000000);
}
