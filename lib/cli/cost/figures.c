#include "lib/cli/cost/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/option_values.h"
#include "lib/cli/columns.h"
#include "lib/cost/hardware.h"

/* In the order in which they are applied. */
enum {
    TARGET,
    ARRAY,
    CORES,
    MACS,
    CLOCK,
    OCM,
    LRM,
    OCM_BANDWIDTH,
    READ,
    WRITE,
    AXI
};

const chm_flag chm_hardware_flags[CHM_FIGURES + 1] = {
    [TARGET] = {"--target", "QC-N|QC-P|QC-U", "8x8 PEs, the default, or 16x16 or 32x32", false},
    [ARRAY] = {"--array", "RxC", "rows and columns of PEs, in place of the target's", false},
    [CORES] = {"--num-cores", "N", "arrays that share the memories; 1 by default", false},
    [MACS] = {"--macs-per-pe", "N", "8-bit MACs a cycle in each PE; 8 by default", false},
    [CLOCK] = {"--clock-freq-ghz", "X", "1 by default", false},
    [OCM] = {"--ocm-size", "SIZE", "on-chip memory; 4MB by default", false},
    [LRM] = {"--lrm-size", "SIZE", "local memory of each PE; 4kB by default", false},
    [OCM_BANDWIDTH] = {"--ocm-bw", "RATE",
                       "between the OCM and a core: bytes a cycle, 2(R+C) by default, or GBps",
                       false},
    [READ] = {"--ext-read-bw", "RATE", "from external memory; 8GBps by default", false},
    [WRITE] = {"--ext-write-bw", "RATE", "to external memory; 8GBps by default", false},
    [AXI] = {"--ddr-axi-width", "BITS", "of the port to external memory; 256 by default", false},
};

static const char *const forms[CHM_FIGURES] = {
    [TARGET] = "QC-N, QC-P or QC-U",
    [ARRAY] = "positive rows and columns as RxC, such as 8x8",
    [CORES] = "a positive whole number, such as 2",
    [MACS] = "a positive whole number, such as 8",
    [CLOCK] = "a positive number, such as 1 or 0.5",
    [OCM] = "a positive size, such as 4MB or 512kB",
    [LRM] = "a positive size, such as 4kB or 512B",
    [OCM_BANDWIDTH] = "at least one byte a cycle, such as 32, or as a rate, such as 64GBps",
    [READ] = "a positive rate, such as 8GBps or 500MBps",
    [WRITE] = "a positive rate, such as 8GBps or 500MBps",
    [AXI] = "a positive whole number of bits, such as 128",
};

chm_figures chm_figures_of(const chm_cli *cli)
{
    chm_figures figures;
    for (size_t i = 0; i < CHM_FIGURES; i++)
        figures.texts[i] = chm_flag_text(cli, chm_hardware_flags[i].name);
    return figures;
}

/* These readers give 0 for what they cannot read. */

static double whole_number(const char *text)
{
    return text[strspn(text, "0123456789")] ? 0 : strtod(text, NULL);
}

static double hertz(const char *gigahertz)
{
    char *end;
    double number = strtod(gigahertz, &end);
    return *end ? 0 : round(number * 1e9);
}

/* A small b would mean bits, so it is refused. */
static double bytes_a_second(chm_job *job, const char *text)
{
    const char *unit = strchr(text, 'B');
    if (!unit || (strcmp(unit, "Bps") != 0 && strcmp(unit, "B/s") != 0))
        return 0;
    return chm_read_size(chm_text(job, "%.*sB", (int)(unit - text), text));
}

static uint64_t checked(chm_cli *cli, size_t figure, const char *text, double value)
{
    if (value >= 1 && value <= (double)CHIMERA_HARDWARE_MAX)
        return (uint64_t)value;
    chm_wrong_call(cli,
                   chm_text(cli->job, "%s takes %s, not '%s'%s", chm_hardware_flags[figure].name,
                            forms[figure], text, value > 1 ? ", which is too large" : ""));
}

static void read_array(chm_cli *cli, const char *text, chimera_hardware *h)
{
    size_t length = strcspn(text, "xX");
    const char *rows = chm_text(cli->job, "%.*s", (int)length, text);
    h->array_rows = checked(cli, ARRAY, text, whole_number(rows));
    h->array_columns =
        checked(cli, ARRAY, text, text[length] ? whole_number(text + length + 1) : 0);
    h->ocm_bytes_per_cycle = (uint64_t)fmin(
        (double)chm_usual_ocm_bandwidth(h->array_rows, h->array_columns), CHIMERA_HARDWARE_MAX);
}

static double read_figure(chm_job *job, size_t figure, const char *text, uint64_t clock_hz)
{
    switch (figure) {
    case CLOCK:
        return hertz(text);
    case OCM:
    case LRM:
        return chm_read_size(text);
    case OCM_BANDWIDTH:
        return fmax(whole_number(text), bytes_a_second(job, text) / (double)clock_hz);
    case READ:
    case WRITE:
        return bytes_a_second(job, text);
    default:
        return whole_number(text);
    }
}

chimera_hardware chm_hardware_of(chm_cli *cli, const chm_figures *figures)
{
    chimera_hardware h = {.size = sizeof h};
    const char *target = figures->texts[TARGET] ? figures->texts[TARGET] : "QC-N";
    checked(cli, TARGET, target, chimera_target(target, &h) == CHIMERA_OK);
    if (figures->texts[ARRAY])
        read_array(cli, figures->texts[ARRAY], &h);
    uint64_t *const fields[CHM_FIGURES] = {
        [CORES] = &h.cores,
        [MACS] = &h.macs_per_pe,
        [CLOCK] = &h.clock_hz,
        [OCM] = &h.ocm_bytes,
        [LRM] = &h.lrm_bytes,
        [OCM_BANDWIDTH] = &h.ocm_bytes_per_cycle,
        [READ] = &h.read_bytes_per_second,
        [WRITE] = &h.write_bytes_per_second,
        [AXI] = &h.axi_bits,
    };
    for (size_t i = CORES; i < CHM_FIGURES; i++) {
        const char *text = figures->texts[i];
        if (text)
            *fields[i] = checked(cli, i, text, read_figure(cli->job, i, text, h.clock_hz));
    }
    return h;
}

const char *chm_size_text(chm_job *job, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    return chm_text(job, "%.4g %s", bytes, units[unit]);
}

const char *chm_array_text(chm_job *job, const chimera_hardware *h)
{
    return chm_text(job, "%s of %" PRIu64 "x%" PRIu64 " PEs, %s per PE, %g GHz",
                    chm_counted(job, h->cores, "core"), h->array_rows, h->array_columns,
                    chm_counted(job, h->macs_per_pe, "MAC"), (double)h->clock_hz / 1e9);
}

const char *chm_memory_text(chm_job *job, const chimera_hardware *h)
{
    return chm_text(job, "%s LRM, %s OCM at %s a cycle", chm_size_text(job, (double)h->lrm_bytes),
                    chm_size_text(job, (double)h->ocm_bytes),
                    chm_counted(job, h->ocm_bytes_per_cycle, "byte"));
}

const char *chm_external_text(chm_job *job, const chimera_hardware *h)
{
    double read = (double)h->read_bytes_per_second, write = (double)h->write_bytes_per_second;
    double port = (double)h->axi_bits / 8 * (double)h->clock_hz;
    return chm_text(job, "external memory %sps in, %sps out, %" PRIu64 "-bit port%s",
                    chm_size_text(job, read), chm_size_text(job, write), h->axi_bits,
                    port < fmax(read, write)
                        ? chm_text(job, " (which carries only %sps)", chm_size_text(job, port))
                        : "");
}
