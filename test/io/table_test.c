#include "lib/io/table.h"

#include <string.h>

#include "test/support/support.h"

static chm_array parsed(const char *text, size_t size, bool pairs)
{
    return chm_parse_table(test_job(), chm_duplicate(test_job(), text, size, 1), size, pairs).array;
}

static void expect_table(const char *text, size_t size, size_t rows, size_t columns,
                         const double *expected)
{
    chm_array table = parsed(text, size, false);
    cr_assert(table.shape[0] == rows && table.shape[1] == columns, "%s gave %zu x %zu", text,
              table.shape[0], table.shape[1]);
    cr_expect_arr_eq(chm_array_values(test_job(), &table), expected,
                     rows * columns * sizeof *expected, "%s", text);
}

static void parse(chm_job *job, void *text)
{
    chm_parse_table(job, text, strlen(text), false);
}

static const double clean[] = {1, -0.5, 25, 0.125, 3, -4};

Test(table, every_dialect_gives_the_clean_result)
{
    static const char *const forms[] = {
        "1,-0.5,25\n0.125,3,-4\n",
        "1,-0.5,25\r\n0.125,3,-4",
        "1,-0.5,25\r0.125,3,-4\r\x1A",
        "\uFEFF1;-0.5;25\n0.125;3;-4\n",
        "1;-0,5;25\n0,125;3;-4\n",
        "1\t-0,5\t25\n0,125\t3\t-4\n",
        "  1   -0.5  25\n  0.125 \t 3  -4  \n",
        "1 -0,5 25\n0,125 3 -4\n",
        "1|-0.5|25\n0.125|3|-4\n",
        "1, -.5, 2.5E1\n1.25e-1, +3, \u22124\u00A0\n",
        "\"1\",\"-0,5\",\"25\"\n\"0,125\",\"3\",\"-4\"\n",
        "a,b,c\n\n1,-0.5,25,,\n,,\n\"\",\"\",\"\"\n0.125,3,-4,\n\n",
        "Session 12, left arm\nSubject,12\n\n\"a, mV\",b,c\n1,-0.5,25\n0.125,3,-4\n",
        "# made by a logger\n1,-0.5,25\n# pause\n0.125,3,-4\n",
        "a,b,c,gesture\n1,-0.5,25,fist\n0.125,3,-4,fist\n",
        "ch2,ch0,ch1\n25,1,-0.5\n-4,0.125,3\n",
        "x3,y1,z2\n1,-0.5,25\n0.125,3,-4\n",
        "sep=;\n1;-0,5;25\n0,125;3;-4\n",
        "name,t0,t1,t2\nemg1,1,-0.5,25\nemg2,0.125,3,-4\n",
        "2026-01-01 10:00:00,1,-0.5,25\n2026-01-01 10:00:01,0.125,3,-4\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        expect_table(forms[i], strlen(forms[i]), 2, 3, clean);
}

Test(table, wide_encodings_with_or_without_a_mark)
{
    const char text[] = "a\tb\tc\r\n1\t-0.5\t25\r\n0.125\t3\t-4\r\n";
    for (int form = 0; form < 8; form++) {
        size_t unit = form & 1 ? 4 : 2, size = 0;
        char wide[4 * sizeof text];
        for (int i = form & 2 ? -1 : 0; i < (int)strlen(text); i++) {
            uint32_t code = i < 0 ? 0xFEFF : (uint32_t)text[i];
            for (size_t byte = 0; byte < unit; byte++)
                wide[size++] = (char)(code >> 8 * (form & 4 ? unit - 1 - byte : byte));
        }
        expect_table(wide, size, 2, 3, clean);
    }
}

Test(table, one_column_with_decimal_commas)
{
    static const char *const forms[] = {"-0,5\n1,25\n3\n", "level\n-0,5\n1,25\n3\n"};
    for (size_t i = 0; i < 2; i++)
        expect_table(forms[i], strlen(forms[i]), 3, 1, (double[]){-0.5, 1.25, 3});
    expect_table("mV\n1,5\n2,25\n", 12, 2, 1, (double[]){1.5, 2.25});
    expect_table("x,y\n1,5\n2,25\n", 13, 2, 2, (double[]){1, 5, 2, 25});
    expect_table("1\n2\n", 4, 2, 1, (double[]){1, 2});
    cr_expect_eq(parsed("1,5\n2,25\n", 9, true).shape[1], 2);
}

Test(table, warns_when_it_moves_or_drops_columns)
{
    const char plain[] = "c1,c2\n1,2\n", odd[] = "c2,c1\n1,2\n3,4,sneezed\n5,6\n";
    chm_number_table table = chm_parse_table(test_job(), plain, strlen(plain), false);
    cr_expect(!table.dropped && !table.reordered);
    table = chm_parse_table(test_job(), odd, strlen(odd), false);
    cr_expect(table.dropped && strstr(table.dropped, "line 3"));
    cr_expect(table.reordered && strstr(table.reordered, "line 1"));
}

Test(table, doubt_and_damage_name_the_line)
{
    static const char *const cases[][2] = {
        {"1,5\n2,25\n", "line 1: the comma could part two numbers"},
        {"1,234;7\n5;6,789\n", "line 1: the commas in its numbers could mark"},
        {"1,5;2\n1.234;3\n", "line 2, column 1: '1.234' has a '.' where line 1"},
        {"1,2,3\n4,5\n7,8,9\n", "line 2 has 2 numbers where others have 3"},
        {"1,2,3,4\n4,5,6\n7,8,9\n", "line 1 has 4 numbers"},
        {"a,b,c\n1,x,3\n4,5,6\n7,8,9\n", "line 2, column 2: 'x' is not a number"},
        {"x,2,3\n4,5,6\n7,8,9\n", "line 1, column 1: 'x' is not a number"},
        {"1,2,3\n4,,6\n", "line 2, column 2 is empty"},
        {"1,2,3\n4,5,6\n#N/A,8,9\n", "line 3, column 1"},
        {"1,2,3\r\n\r\n4,NaN,6\r\n", "line 3, column 2: 'NaN' is NaN"},
        {"1,2,3\n4,0x10,6\n", "'0x10' is not a number"},
        {"a,b,c\n", "no row of numbers"},
        {"", "empty"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *message = failure_of(parse, (void *)cases[i][0]);
        cr_expect(strstr(message, cases[i][1]), "'%s' lacks '%s'", message, cases[i][1]);
    }
}
