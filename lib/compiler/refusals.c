#include "lib/compiler/refusals.h"

enum {
    MAX_NAMES = 8, /* shown for one reason */
    MAX_REASONS = 200
};

typedef struct chm_refusal {
    const char *reason;
    const char *names;
    size_t count;
} chm_refusal;

void chm_refuse(chm_job *job, chm_refusals *refusals, const char *kind, const char *name,
                const char *reason)
{
    chm_refusal *entry = chm_names_get(&refusals->by_reason, reason);
    if (entry) {
        if (entry->count++ < MAX_NAMES)
            entry->names = chm_text(job, "%s, '%.200s'", entry->names, name);
        return;
    }
    entry = chm_alloc(job, 1, sizeof *entry);
    *entry = (chm_refusal){chm_text(job, "%.1000s", reason),
                           chm_text(job, "%s '%.200s'", kind, name), 1};
    chm_names_put(job, &refusals->by_reason, entry->reason, entry);
    refusals->items = chm_grow(job, refusals->items, refusals->count, sizeof entry);
    refusals->items[refusals->count++] = entry;
}

void chm_report_refusals(chm_job *job, const chm_refusals *refusals)
{
    if (refusals->count == 0)
        return;
    char *list = chm_text(job, "the model cannot be imported:\n");
    for (size_t i = 0; i < refusals->count && i < MAX_REASONS; i++) {
        const chm_refusal *entry = refusals->items[i];
        const char *more = entry->count > MAX_NAMES
                               ? chm_text(job, " and %zu more", entry->count - MAX_NAMES)
                               : "";
        char *longer = chm_text(job, "%s  %s (%s%s)\n", list, entry->reason, entry->names, more);
        chm_release(list);
        list = longer;
    }
    if (refusals->count > MAX_REASONS)
        list = chm_text(job, "%s  and %zu more problems\n", list, refusals->count - MAX_REASONS);
    chm_fail(
        job,
        "%sdocs/operators.md lists what is supported; --output NAME leaves out the nodes after "
        "a tensor",
        list);
}
