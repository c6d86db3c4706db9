#include <math.h>

#include "lib/cli/cost/page.h"
#include "lib/cost/timing.h"

/* The picture, and the edges of the plot inside it. */
enum {
    WIDTH = 528,
    HEIGHT = 220,
    LEFT = 58,
    RIGHT = WIDTH - 16,
    TOP = 14,
    BOTTOM = HEIGHT - 38,
    MOST_TICKS = 6
};

typedef struct axis {
    double low;
    double high;
} axis;

static double along(axis a, double value)
{
    return fmin(fmax((value - a.low) / (a.high - a.low), 0), 1);
}

static double x_of(axis a, double value)
{
    return LEFT + along(a, value) * (RIGHT - LEFT);
}

static double y_of(axis a, double value)
{
    return BOTTOM - along(a, value) * (BOTTOM - TOP);
}

static const char *short_number(chm_job *job, double value)
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        value /= 1000;
    return chm_text(job, "%.3g%s", value, units[unit]);
}

static void open_chart(FILE *page, const char *label, const char *x_title)
{
    fprintf(page, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", WIDTH, HEIGHT,
            label);
    fprintf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", (LEFT + RIGHT) / 2,
            HEIGHT - 4, x_title);
}

static void put_x_tick(FILE *page, double x, const char *label)
{
    fprintf(page,
            "<path class=\"grid\" d=\"M%.1f %dV%d\"/>"
            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
            x, TOP, BOTTOM, x, BOTTOM + 16, label);
}

static void put_y_tick(FILE *page, double y, const char *label)
{
    fprintf(page,
            "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
            "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
            LEFT, y, RIGHT, LEFT - 6, y + 4, label);
}

static void put_limit_label(FILE *page, double y, const char *label)
{
    fprintf(page, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", RIGHT - 4, y - 5,
            label);
}

/* ---- Memory over time ---- */

/* 1, 2 or 5 times a power of ten. */
static double round_interval(double span)
{
    double least = fmax(span / MOST_TICKS, 1), power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void put_area(FILE *page, const chm_study *study, axis time, axis bytes, bool with_spills)
{
    fprintf(page, "<path class=\"%s\" d=\"M%d %d", with_spills ? "spilled" : "held", LEFT, BOTTOM);
    double now = 0;
    for (uint32_t i = 0; i < study->blob->nodes.count; i++) {
        const chimera_cost *node = &study->nodes[i];
        now += (double)node->total;
        fprintf(page, "V%.1fH%.1f",
                y_of(bytes, (double)(with_spills ? node->ocm_needed_bytes : node->ocm_bytes)),
                x_of(time, now));
    }
    fprintf(page, "V%dZ\"/>\n", BOTTOM);
}

void chm_draw_memory(chm_job *job, FILE *page, const chm_study *study)
{
    const chimera_cost *cost = &study->base.cost;
    double needed = fmax((double)cost->ocm_needed_bytes, 1);
    double byte_interval = exp2(ceil(log2(fmax(needed / (MOST_TICKS - 1), 1))));
    axis time = {0, fmax((double)cost->total, 1)};
    axis bytes = {0, (floor(needed / byte_interval) + 1) * byte_interval};
    double time_interval = round_interval(time.high), size = (double)study->base.hardware.ocm_bytes;
    open_chart(page, "On-chip memory over time", "cycles");
    for (int i = 0; i * time_interval <= time.high; i++)
        put_x_tick(page, x_of(time, i * time_interval), short_number(job, i * time_interval));
    for (int i = 0; i * byte_interval <= bytes.high; i++)
        put_y_tick(page, y_of(bytes, i * byte_interval), chm_size_text(job, i * byte_interval));
    if (cost->spilled_bytes)
        put_area(page, study, time, bytes, true);
    put_area(page, study, time, bytes, false);
    if (size <= bytes.high)
        fprintf(page, "<path class=\"limit\" d=\"M%d %.1fH%d\"><title>OCM size</title></path>\n",
                LEFT, y_of(bytes, size), RIGHT);
    fputs("</svg>\n", page);
}

/* ---- The roofline, whose axes are in powers of ten ---- */

/* An op that loads nothing is drawn as if it loaded one byte. */
static double intensity_of(const chimera_cost *cost)
{
    return log10((double)cost->macs / fmax((double)cost->loaded_bytes, 1));
}

static double speed_of(const chimera_cost *cost)
{
    return log10((double)cost->macs / fmax((double)cost->total, 1));
}

static void include(axis *a, double value)
{
    *a = (axis){fmin(a->low, floor(value - 0.1)), fmax(a->high, ceil(value + 0.1))};
}

static void put_decades(chm_job *job, FILE *page, axis a, bool across)
{
    int interval = (int)ceil((a.high - a.low) / MOST_TICKS);
    for (int power = (int)a.low; power <= (int)a.high; power += interval) {
        const char *label = short_number(job, pow(10, power));
        if (across)
            put_x_tick(page, x_of(a, power), label);
        else
            put_y_tick(page, y_of(a, power), label);
    }
}

static void put_dot(FILE *page, const char *style, const char *name, const chimera_cost *cost,
                    const axis *axes, double radius)
{
    if (!cost->macs)
        return;
    fprintf(page, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>", style,
            x_of(axes[0], intensity_of(cost)), y_of(axes[1], speed_of(cost)), radius);
    chm_put_escaped(page, name);
    fprintf(page, ": %.3g MACs a cycle</title></circle>\n", pow(10, speed_of(cost)));
}

void chm_draw_roofline(chm_job *job, FILE *page, const chm_study *study)
{
    const chimera_hardware *h = &study->base.hardware;
    const chm_header *blob = study->blob;
    double peak = (double)chm_pe_count(h) * (double)h->macs_per_pe, roof = log10(peak);
    double slope =
        log10(fmin(chm_fraction(h->read_bytes_per_second, h->clock_hz), (double)h->axi_bits / 8));
    axis axes[2] = {{floor(roof - slope) - 1, ceil(roof - slope) + 1},
                    {floor(roof), ceil(roof + 0.2)}};
    include(&axes[1], axes[0].low + slope);
    for (uint32_t i = 0; i <= blob->nodes.count; i++) {
        const chimera_cost *cost = i < blob->nodes.count ? &study->nodes[i] : &study->base.cost;
        if (cost->macs) {
            include(&axes[0], intensity_of(cost));
            include(&axes[1], speed_of(cost));
        }
    }
    open_chart(page, "Roofline", "MACs for each byte loaded from external memory");
    fprintf(page,
            "<text transform=\"translate(12 %d)rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
            (TOP + BOTTOM) / 2, "MACs a cycle");
    put_decades(job, page, axes[0], true);
    put_decades(job, page, axes[1], false);
    double start = fmax(axes[0].low, axes[1].low - slope), top = y_of(axes[1], roof);
    fprintf(page, "<path class=\"limit\" d=\"M%.1f %.1fL%.1f %.1fH%d\"/>\n", x_of(axes[0], start),
            y_of(axes[1], start + slope), x_of(axes[0], roof - slope), top, RIGHT);
    put_limit_label(page, top, chm_text(job, "peak %.0f", peak));
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        put_dot(page, "op", chm_text_at(blob, chm_nodes(blob)[i].name), &study->nodes[i], axes,
                3 + 12 * sqrt(chm_fraction(study->nodes[i].total, study->base.cost.total)));
    put_dot(page, "run", "The whole run", &study->base.cost, axes, 6);
    fputs("</svg>\n", page);
}
