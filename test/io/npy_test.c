#include "lib/io/npy.h"

#include <math.h>
#include <string.h>

#include "test/support/support.h"

/* A file of the given version, with a header as short as it can be. */
static chm_bytes npy_file(int version, const char *header, const void *data, size_t size)
{
    size_t length = strlen(header), start = version == 1 ? 10 : 12;
    uint8_t *file = chm_alloc(test_job(), start + length + size, 1);
    const uint8_t lead[] = {0x93, 'N', 'U', 'M', 'P', 'Y', (uint8_t)version, 0, (uint8_t)length};
    memcpy(file, lead, sizeof lead);
    for (size_t i = 0; i < length; i++)
        file[start + i] = (uint8_t)header[i];
    memcpy(file + start + length, data, size);
    return (chm_bytes){.data = file, .size = start + length + size};
}

static chm_bytes typed(const char *type, const char *shape, const void *data, size_t size)
{
    const char *header = chm_text(
        test_job(), "{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", type, shape);
    return npy_file(1, header, data, size);
}

static double *values_of(chm_bytes file)
{
    chm_array array = chm_parse_npy(test_job(), file.data, file.size);
    return chm_array_values(test_job(), &array);
}

static void parse(chm_job *job, void *argument)
{
    const chm_bytes *file = argument;
    chm_parse_npy(job, file->data, file->size);
}

static void expect_refusal(chm_bytes file, const char *words)
{
    const char *message = failure_of(parse, &file);
    cr_expect(strstr(message, words), "'%s' lacks '%s'", message, words);
}

static const struct {
    const char *type;
    const char *bytes;
    double value;
} elements[] = {
    {"|b1", "\x01", 1},
    {"|i1", "\x80", -128},
    {"|u1", "\xFE", 254},
    {"<i2", "\xFE\xFF", -2},
    {">i2", "\xFE\xFF", -257},
    {"<u2", "\x01\x80", 32769},
    {"<i4", "\x00\x00\x00\x80", -2147483648.0},
    {">u4", "\xFF\xFF\xFF\xFE", 4294967294.0},
    {"<i8", "\x00\x00\x00\x00\x00\x00\x00\x80", -0x1p63},
    {"<u8", "\x00\x00\x00\x00\x00\x00\x00\x80", 0x1p63},
    {"<f2", "\x00\xC1", -2.5},
    {"<f2", "\x01\x00", 0x1p-24},
    {"<f2", "\xFF\x7B", 65504},
    {">f2", "\x7C\x00", INFINITY},
    {"<f4", "\x00\x00\xC0\x3F", 1.5},
    {">f4", "\x3F\xC0\x00\x00", 1.5},
    {"<f8", "\x00\x00\x00\x00\x00\x00\xD0\xBF", -0.25},
    {">f8", "\xBF\xD0\x00\x00\x00\x00\x00\x00", -0.25},
};

Test(npy, reads_and_stores_every_numeric_type)
{
    for (size_t i = 0; i < sizeof elements / sizeof *elements; i++) {
        const char *type = elements[i].type;
        chm_element element = {type[1], (size_t)(type[2] - '0')};
        cr_expect_eq(*values_of(typed(type, "()", elements[i].bytes, element.size)),
                     elements[i].value, "%s", type);
        uint8_t stored[8];
        chm_store_elements(element, &elements[i].value, 1, stored);
        if (type[0] != '>')
            cr_expect_arr_eq(stored, elements[i].bytes, element.size, "%s", type);
    }
}

Test(npy, reads_long_doubles)
{
    const long double value = -1.25L;
    const char *type = chm_text(test_job(), "=f%zu", sizeof value);
    cr_expect_eq(*values_of(typed(type, "(1,)", &value, sizeof value)), -1.25);
}

Test(npy, stored_whole_numbers_round_and_saturate)
{
    const double values[] = {-1000, -1.4, 2.6, 1000, NAN};
    uint8_t bytes[5];
    chm_store_elements((chm_element){'i', 1}, values, 5, bytes);
    cr_expect_arr_eq(bytes, "\x80\xFF\x03\x7F\x00", 5);
    chm_store_elements((chm_element){'u', 1}, values, 5, bytes);
    cr_expect_arr_eq(bytes, "\x00\x00\x03\xFF\x00", 5);
}

Test(npy, fortran_order_reads_as_row_major)
{
    const uint8_t stored[] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    const char *header = "{\"shape\": (2L, 3L, 2L), \"fortran_order\": True, \"descr\": \"u1\"}";
    for (int version = 1; version <= 3; version++) {
        const double *values = values_of(npy_file(version, header, stored, sizeof stored));
        for (int i = 0; i < 12; i++)
            cr_expect_eq(values[i], i);
    }
}

Test(npy, the_header_written_is_as_numpy_specifies)
{
    char header[CHM_NPY_HEADER_BYTES];
    chm_npy_header((chm_element){'f', 4}, 2, (size_t[]){3, 5}, header);
    const char expected[] =
        "\x93NUMPY\x01\x00\xF6\x00{'descr': '<f4', 'fortran_order': False, 'shape': (3,5,)} ";
    cr_expect_arr_eq(header, expected, sizeof expected - 1);
    cr_expect_eq(header[sizeof header - 1], '\n');
}

Test(npy, says_why_it_refuses)
{
    const char data[16] = {0};
    expect_refusal(typed("<c8", "(1,)", data, 8), "not real numbers");
    expect_refusal(typed("|O", "(1,)", data, 8), "not real numbers");
    expect_refusal(npy_file(1, "{'descr': [('a', '<f4')]}", data, 4), "structured");
    expect_refusal(typed("<f4", "(3,)", data, 8), "cut short");
    expect_refusal(typed("<f4", "(3,)", data, 16), "4 bytes follow");
    expect_refusal(typed("<f4", "(4294967296,4294967296)", data, 0), "cut short");
    expect_refusal(typed("<f4", "(99999999999999999999999,)", data, 0), "damaged");
    expect_refusal(typed("<f4", "(-1,)", data, 4), "damaged");
    expect_refusal(typed("<f4", "(1,1,1,1,1,1,1,1,1)", data, 4), "more than 8 axes");
    expect_refusal(npy_file(4, "{}", data, 4), "version 4");
}

Test(npy, every_cut_is_refused)
{
    chm_bytes whole = typed("<i2", "(2,)", "abcd", 4);
    for (size_t size = 0; size < whole.size; size++)
        expect_refusal(
            (chm_bytes){.data = chm_duplicate(test_job(), whole.data, size, 1), .size = size},
            "save it");
}
