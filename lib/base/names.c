#include "lib/base/names.h"

#include <stdint.h>
#include <string.h>

typedef struct chm_name_slot {
    const char *key;
    void *value;
} slot;

static slot *find(const chm_names *names, const char *key)
{
    uint64_t hash = 0;
    for (const char *c = key; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x9E3779B97F4A7C15U;
    size_t at = (size_t)(hash >> 32) % names->capacity;
    while (names->slots[at].key && strcmp(names->slots[at].key, key) != 0)
        at = (at + 1) % names->capacity;
    return &names->slots[at];
}

static void enlarge(chm_job *job, chm_names *names)
{
    chm_names old = *names;
    names->slots = chm_alloc(job, 2 * old.capacity + 16, sizeof(slot));
    names->capacity = 2 * old.capacity + 16;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(names, old.slots[i].key) = old.slots[i];
    chm_release(old.slots);
}

void chm_names_put(chm_job *job, chm_names *names, const char *key, void *value)
{
    if (2 * names->count >= names->capacity)
        enlarge(job, names);
    slot *entry = find(names, key);
    names->count += !entry->key;
    *entry = (slot){key, value};
}

void *chm_names_get(const chm_names *names, const char *key)
{
    return names->capacity ? find(names, key)->value : NULL;
}
