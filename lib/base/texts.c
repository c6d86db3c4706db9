#include "lib/base/texts.h"

#include <string.h>

enum {
    MAX_JOINED = 32
};

void chm_append_text(chm_job *job, chm_texts *texts, const char *text)
{
    texts->items = chm_grow(job, texts->items, texts->count, sizeof text);
    texts->items[texts->count++] = text;
}

const char *chm_joined(chm_job *job, chm_texts texts)
{
    const char *text = texts.count ? texts.items[0] : "none";
    for (size_t i = 1; i < texts.count && i < MAX_JOINED; i++)
        text = chm_text(job, "%s, %s", text, texts.items[i]);
    if (texts.count > MAX_JOINED)
        text = chm_text(job, "%s and %zu more", text, texts.count - MAX_JOINED);
    return text;
}

chm_texts chm_split(chm_job *job, const char *list)
{
    chm_texts texts = {0};
    while (list) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        chm_append_text(job, &texts, chm_text(job, "%.*s", (int)length, list));
        list = list[length] ? list + length + 1 : NULL;
    }
    return texts;
}

int chm_word_index(const char *word, const char *words)
{
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, " |");
        if (strlen(word) == length && memcmp(word, words, length) == 0)
            return index;
        words += length + (words[length] != 0);
    }
    return -1;
}
