#include "base/buffer.h"
#include "support/unit.h"

static void reserve_too_much(void *buffer) {
    kt_buffer_reserve(buffer, SIZE_MAX);
}

static void buffer_formats_long_text(void **state) {
    const kt_job *job = *state;
    kt_buffer buffer = {.arena = job->arena};
    kt_buffer_format(&buffer, "%400d|", 7);
    assert_int_equal(buffer.size, 401);
    assert_string_equal(buffer.data + 399, "7|");
    assert_int_equal(kt_guard(reserve_too_much, &buffer), KEYTRIM_ERROR_MEMORY);
    assert_int_equal(buffer.size, 401);
}

static void encoding_undoes_decoding(void **state) {
    (void)state;
    const uint32_t codes[] = {1,       0x7f,     0x80, 0x7ff,  0x800,   0xffff,
                              0x10000, 0x10ffff, 0,    0xd800, 0x110000};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        char text[4];
        uint32_t code = 0;
        const size_t length = (size_t)(kt_utf8_encode(text, codes[i]) - text);
        assert_int_equal(kt_utf8_decode(text, length, &code), length);
        assert_int_equal(code, i < 8 ? codes[i] : 0xfffd);
    }
}

static void text_cannot_drive_a_terminal(void **state) {
    (void)state;
    char out[40];
    kt_text_printable(out, sizeof out, "a\x1b[2J\xff\xc2\x9b\xc3\xa9");
    assert_string_equal(out, "a\\x1b[2J\\xff\\xc2\\x9b\xc3\xa9");
    kt_text_printable(out, 3, "a\xc3\xa9");
    assert_string_equal(out, "a");
}

static void json_strings_cannot_end_a_script(void **state) {
    const kt_job *job = *state;
    kt_buffer buffer = {.arena = job->arena};
    kt_buffer_json_string(&buffer, "</script>\"\n\xed\xa0\x80");
    assert_string_equal(buffer.data, "\"\\u003c/script>\\\"\\u000a\\ufffd\\ufffd\\ufffd\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(buffer_formats_long_text),
        cmocka_unit_test(encoding_undoes_decoding),
        job_test(text_cannot_drive_a_terminal),
        job_test(json_strings_cannot_end_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
