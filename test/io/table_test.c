#include "lib/io/table.h"

#include <string.h>

#include "test/support/support.h"

static chm_array parsed(const char *text, size_t size, bool pairs)
{
    return chm_parse_table(test_job(), chm_duplicate(test_job(), text, size, 1), size, pairs,
                           (chm_texts){0})
        .array;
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
    chm_parse_table(job, text, strlen(text), false, (chm_texts){0});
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
    chm_number_table table =
        chm_parse_table(test_job(), plain, strlen(plain), false, (chm_texts){0});
    cr_expect(!table.dropped && !table.reordered);
    table = chm_parse_table(test_job(), odd, strlen(odd), false, (chm_texts){0});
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

static void parse_picks(chm_job *job, void *argument)
{
    const char *const *call = argument;
    chm_number_table table =
        chm_parse_table(job, call[0], strlen(call[0]), false, chm_split(job, call[1]));
    cr_assert(table.array.shape[0] == 2 && table.array.shape[1] == 3, "%s", call[0]);
    cr_expect_arr_eq(chm_array_values(job, &table.array), clean, sizeof clean, "%s", call[0]);
    cr_expect(!table.dropped && !table.reordered);
}

Test(table, picked_columns_are_read_whatever_the_others_hold)
{
    static const char *const calls[][2] = {
        {"date,time,x,y,z\n2024-05-06,10:00:00,1,-0.5,25\n2024-05-06,10:00:01,0.125,3,-4\n",
         "x,y,z"},
        {"date;time;x;y;z\n6.5.2024;10:00;1;-0,5;25\n6.5.2024;10:01;0,125;3;-4\n", "3, 4,z"},
        {"ch2,note,ch1,ch3\n-0.5,,1,25\n3,\"a, b\",0.125,-4\n", "ch1,ch2,ch3"},
        {"ch2,ch1,ch3\n1,-0.5,25\n0.125,3,-4\n", "1,2,3"},
        {"Subject,12\n\"Acc X\",t,y,z,extra\ng,s,g,g,-\n1,0,-0.5,25,NaN\n0.125,1,3,-4,\n",
         "Acc X,y,z"},
        {"# a logger\n# t x y z\n0 1 -0.5 25\n1 0.125 3 -4\n", "x,y,z"},
        {"Mon 10:00 1 -0.5 25\nMon 10:01 0.125 3 -4\n", "3,4,5"},
        {"6 May 2024 1 2 3 h,1,-0.5,25\n7 May 2024 1 2 3 h,0.125,3,-4\n", "2,3,4"},
        {",0,1,2\n0,1,-0.5,25\n1,0.125,3,-4\n", "0,1,2"},
        {"X,x,Y,Z\n0,1,-0.5,25\n1,0.125,3,-4\n", "x,y,z"},
        {"z\tt\ty\tx\n25\t0,5\t-0.5\t1\n-4\t1,5\t3\t0.125\n", "x,y,z"},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        cr_expect(chm_try(test_job(), parse_picks, (void *)calls[i]), "%s: %s", calls[i][0],
                  chm_job_error(test_job()));
}

Test(table, faults_about_columns_are_named)
{
    static const char *const calls[][3] = {
        {"t,x\n1,2\n", "y", "no column 'y'; its columns are t, x, and --columns"},
        {"1.0,2\n", "0", "its columns are 1 to 2"},
        {"t,x\n1,2\n", "3", "no column '3'"},
        {"x,x\n1,2\n", "x", "columns 1 and 2 are both named 'x'"},
        {"d,t,x,y\na,b,,2\na,b,1,2\na,b,1,2\n", "x,y", "line 2, column 3 is empty"},
        {"t,x,y\n0,1,2\n1,2,3\n2,3\n", "x", "line 4 has 2 cells where others have 3"},
        {"t,x,y\n0,1,2\n1,2,3\n2,3,5,4\n", "x", "line 4 has 4 cells"},
        {"t,x,y\n0,1,2\n1,2,3\n2,3,\n", "y", "line 4, column 3 is empty"},
        {"t x acc y\n0 1 2\n", "x", "with no names"},
        {"d,t,x\na,10:00,1\n", NULL,
         "'10:00' is not a number; its columns are d, t, x, and --columns"},
        {"d;t;x\na;10:00;0,25\na;10:01;0,5\n", NULL, "its columns are d, t, x"},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const char *message = failure_of(parse_picks, (void *)calls[i]);
        cr_expect(strstr(message, calls[i][2]), "%s: %s", calls[i][0], message);
    }
}
