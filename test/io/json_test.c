/* The JSON writer, and the .tranges files that are written with it. */
#include "lib/base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/compiler/ranges_file.h"
#include "test/support/support.h"

static chm_ranges ranges_in(const char *text)
{
    size_t size = strlen(text);
    return chm_parse_ranges(test_job(), chm_duplicate(test_job(), text, size, 1), size);
}

static void parse(chm_job *job, void *text)
{
    (void)job;
    ranges_in(text);
}

Test(json, nests_and_escapes)
{
    char *text;
    size_t size;
    chm_json json = {.stream = open_memstream(&text, &size)};
    chm_json_open(&json, NULL, '{');
    chm_json_text(&json, "a\"b", "\\\n\xC3\xA9\xFF\xED\xA0\x80");
    chm_json_open_line(&json, "row", '[');
    chm_json_number(&json, NULL, NAN);
    chm_json_number(&json, NULL, -2147483647);
    chm_json_count(&json, NULL, UINT64_MAX);
    chm_json_text(&json, NULL, NULL);
    chm_json_close(&json, ']');
    chm_json_open(&json, "none", '[');
    chm_json_close(&json, ']');
    chm_json_close(&json, '}');
    fclose(json.stream);
    cr_expect_str_eq(text, "{\n"
                           "  \"a\\\"b\": \"\\\\\\u000a\xC3\xA9\\ufffd\\ufffd\\ufffd\\ufffd\",\n"
                           "  \"row\": [null, -2147483647, 18446744073709551615, null],\n"
                           "  \"none\": []\n"
                           "}\n");
    free(text);
}

Test(ranges, takes_pairs_lists_of_pairs_and_escapes)
{
    chm_ranges ranges = ranges_in("\xEF\xBB\xBF{\"\\/a\\u00e9\\ud83d\\ude00\": [-1, 2.5e0],\r\n"
                                  " \"b\": [[0, 1], [-3, 0.5]]}\n");
    cr_assert_eq(ranges.count, 2);
    cr_expect_str_eq(ranges.items[0].name, "/a\xC3\xA9\xF0\x9F\x98\x80");
    cr_expect(ranges.items[0].range.low == -1 && ranges.items[0].range.high == 2.5);
    cr_expect(ranges.items[1].range.low == -3 && ranges.items[1].range.high == 1);
}

Test(ranges, read_back_exactly)
{
    chm_named_range items[] = {{"a \"b\"\t", {-0.1, 1.0 / 3}}, {"c", {4.9e-324, 1e300}}};
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    chm_write_ranges(stream, &(chm_ranges){items, 2});
    fclose(stream);
    chm_ranges again = ranges_in(text);
    free(text);
    cr_assert_eq(again.count, 2);
    for (size_t i = 0; i < 2; i++) {
        cr_expect_str_eq(again.items[i].name, items[i].name);
        cr_expect_eq(again.items[i].range.low, items[i].range.low);
        cr_expect_eq(again.items[i].range.high, items[i].range.high);
    }
}

Test(ranges, faults_name_the_line)
{
    static const char *const cases[][2] = {
        {"{\"a\": [0, 1],\n\"b\": [2, 1]}", "line 2: the min of 'b'"},
        {"{\"a\": [0, 1],\n\"a\": [0, 1]}", "line 2: 'a' is listed twice"},
        {"{\"a\":\n\n[NaN, 1]}", "line 3: expected a finite number"},
        {"{\"a\": [0, 1, 2]}", "expected ']'"},
        {"{\"a\\q\": [0, 1]}", "escape"},
        {"{\"a\\u12\": [0, 1]}", "hexadecimal"},
        {"{} {}", "nothing after"},
        {"[]", "expected '{'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *message = failure_of(parse, (void *)cases[i][0]);
        cr_expect(strstr(message, cases[i][1]), "'%s' lacks '%s'", message, cases[i][1]);
    }
}

Test(ranges, every_cut_is_refused)
{
    const char whole[] = "{\"a\\ud83d\\ude00\\n\": [[-1.5, 2], [0, 3]], \"b\": [0, 1]}";
    for (int size = 1; size < (int)strlen(whole); size++)
        cr_expect(strstr(failure_of(parse, chm_text(test_job(), "%.*s", size, whole)), "expected"));
}
