#include "base/buffer.h"
#include "support/unit.h"

static void buffer_formats_long_text(void **state) {
    const kt_job *job = *state;
    kt_buffer buffer = {.arena = job->arena};
    kt_buffer_format(&buffer, "%400d|", 7);
    assert_int_equal(buffer.size, 401);
    assert_string_equal(buffer.data + 399, "7|");
    assert_false(kt_buffer_reserve(&buffer, SIZE_MAX));
    kt_buffer_text(&buffer, "more");
    assert_true(buffer.failed);
    assert_int_equal(buffer.size, 401);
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
        job_test(text_cannot_drive_a_terminal),
        job_test(json_strings_cannot_end_a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
