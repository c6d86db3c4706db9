#include "lib/compiler/emit/definitions.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *past_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\\");
        if (at[0] != '/' || (at[1] != '*' && at[1] != '/'))
            return at;
        const char *closer = at[1] == '*' ? "*/" : "\n", *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

/* A word, a literal or one other character. It is empty at the end of the text. */
static chm_span token_at(const char *at)
{
    const char *start = past_blanks(at), *end = start + (*start != 0);
    if (is_in_word(*start)) {
        while (is_in_word(*end))
            end++;
    } else if (*start == '"' || *start == '\'') {
        while (*end && *end != *start)
            end += end[0] == '\\' && end[1] ? 2 : 1;
        end += *end != 0;
    }
    return (chm_span){start, end};
}

static bool is_identifier(chm_span token)
{
    return isalpha((unsigned char)*token.start) || *token.start == '_';
}

static bool spells(chm_span token, const char *word)
{
    const size_t length = (size_t)(token.end - token.start);
    return strlen(word) == length && memcmp(token.start, word, length) == 0;
}

chm_span chm_take_identifier(chm_span *rest)
{
    for (chm_span token; (token = token_at(rest->start)).start < rest->end;) {
        rest->start = token.end;
        if (is_identifier(token))
            return token;
    }
    return (chm_span){NULL, NULL};
}

/* A declaration or definition at file scope, as far as it has been read. */
typedef struct item {
    const char *start;
    chm_span name;
    bool named; /* the name is final */
    bool internal;
    bool initialised;
    bool has_body;
    int depth;     /* of brackets */
    char previous; /* the first character of the last token */
} item;

typedef struct reader {
    chm_job *job;
    chm_definition *found;
    size_t count;
    item item;
    int *depths; /* at each #if that is open, since its branches may each open a bracket */
    size_t conditions;
} reader;

static void add_definition(reader *r, chm_span name, chm_span text, bool external)
{
    r->found = chm_grow(r->job, r->found, r->count, sizeof *r->found);
    r->found[r->count++] = (chm_definition){
        chm_text(r->job, "%.*s", (int)(name.end - name.start), name.start), text, external};
}

static void follow_condition(reader *r, chm_span kind)
{
    if (strncmp(kind.start, "if", 2) == 0) {
        r->depths[r->conditions++] = r->item.depth;
    } else if (strncmp(kind.start, "el", 2) == 0) {
        r->item.depth = r->depths[r->conditions - 1];
    } else if (spells(kind, "endif")) {
        r->conditions--;
    }
}

/* Returns its end. */
static const char *read_directive(reader *r, const char *start)
{
    const char *end = start;
    while (*end && (*end != '\n' || end[-1] == '\\')) {
        const bool comment = end[0] == '/' && end[1] == '*' && strstr(end, "*/");
        end = comment ? strstr(end, "*/") + 2 : end + 1;
    }
    const chm_span kind = token_at(start + 1);
    follow_condition(r, kind);
    if (spells(kind, "define"))
        add_definition(r, token_at(kind.end), (chm_span){start, end}, false);
    return end;
}

/* The name is the last identifier before the parameters, a length or an initialiser. */
static void read_outside_brackets(item *it, chm_span token)
{
    const char c = *token.start;
    it->internal |= spells(token, "static") || spells(token, "CHM_INLINE");
    it->initialised |= c == '=';
    it->has_body |= c == '{' && it->previous == ')' && !it->initialised;
    /* Such as __attribute__ and _Alignas. */
    const bool reserved = it->name.start && *it->name.start == '_';
    if (is_identifier(token) && !it->named)
        it->name = token;
    else if (strchr("([=", c) && !reserved)
        it->named = true;
}

static void read_token(reader *r, chm_span token)
{
    item *it = &r->item;
    const char c = *token.start;
    /* These stand for pragmas, which are no part of what follows. */
    if (spells(token, "CHM_ARM128_BEGIN") || spells(token, "CHM_ARM128_END"))
        return;
    it->start = it->start ? it->start : token.start;
    if (it->depth == 0)
        read_outside_brackets(it, token);
    it->depth += (strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
    it->previous = c;
    if (it->depth > 0 || !(c == ';' || (c == '}' && it->has_body)))
        return;
    if ((it->has_body || it->initialised) && it->name.start)
        add_definition(r, it->name, (chm_span){it->start, token.end}, !it->internal);
    *it = (item){0};
}

const chm_definition *chm_find_definitions(chm_job *job, const char *text, size_t *count)
{
    reader r = {.job = job,
                .depths = chm_alloc(job, strlen(text) / strlen("#if") + 1, sizeof(int))};
    for (chm_span token = token_at(text); *token.start; token = token_at(token.end)) {
        if (*token.start == '#')
            token.end = read_directive(&r, token.start);
        else
            read_token(&r, token);
    }
    chm_release(r.depths);
    *count = r.count;
    return r.found;
}
