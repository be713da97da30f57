#include "support/unit.h"

#include <string.h>

#include "base/uri.h"

static void only_paths_are_relative(void **state) {
    (void)state;
    static const char *const relative[] = {"a.bin", "../a", "a/b:c", "a\\b"};
    static const char *const absolute[] = {"/a",  "//host/a", "\\\\host\\a",
                                           "C:a", "http://a", "data:,"};
    for (size_t i = 0; i < COUNT_OF(relative); i++) {
        assert_true(kt_uri_is_relative(relative[i]));
    }
    for (size_t i = 0; i < COUNT_OF(absolute); i++) {
        assert_false(kt_uri_is_relative(absolute[i]));
    }
}

static void paths_survive_encoding(void **state) {
    const char *path = "../é \"a\"+#?:\\%41.bin";
    kt_buffer text = {.arena = ((kt_job *)*state)->arena};
    kt_uri_encode(&text, path);
    assert_string_equal(text.data, "../%C3%A9%20%22a%22%2B%23%3F%3A%5C%2541.bin");
    assert_int_equal(kt_uri_decode(text.data), strlen(path));
    assert_string_equal(text.data, path);
}

static void a_stray_percent_sign_stays(void **state) {
    (void)state;
    char uri[] = "100%_%2f%4";
    kt_uri_decode(uri);
    assert_string_equal(uri, "100%_/%4");
}

static void base_64_is_padded_and_read_back(void **state) {
    static const char *const expected[] = {"", "/w==", "/wA=", "/wD4", "/wD4QQ=="};
    static const uint8_t bytes[] = {0xff, 0, 0xf8, 'A'};
    const char *head = "DATA:application/octet-stream;base64,";
    for (size_t count = 0; count < COUNT_OF(expected); count++) {
        kt_buffer text = {.arena = ((kt_job *)*state)->arena};
        kt_buffer_text(&text, head);
        kt_base64_encode(&text, bytes, count);
        assert_string_equal(text.data + strlen(head), expected[count]);
        size_t size = 9;
        assert_true(kt_uri_is_data(text.data) && kt_uri_decode_data(text.data, &size));
        assert_int_equal(size, count);
        assert_memory_equal(text.data, bytes, count);
    }
}

static void data_may_be_percent_encoded_but_not_malformed(void **state) {
    (void)state;
    char plain[] = "data:,a%00b";
    char no_comma[] = "data:abc";
    char bad_digit[] = "data:;base64,AA*A";
    size_t size = 0;
    assert_true(kt_uri_decode_data(plain, &size));
    assert_int_equal(size, 3);
    assert_memory_equal(plain, "a\0b", 3);
    assert_false(kt_uri_decode_data(no_comma, &size));
    assert_false(kt_uri_decode_data(bad_digit, &size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(only_paths_are_relative),
        job_test(paths_survive_encoding),
        job_test(a_stray_percent_sign_stays),
        job_test(base_64_is_padded_and_read_back),
        job_test(data_may_be_percent_encoded_but_not_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
