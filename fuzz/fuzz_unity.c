/* Unity text through to writing. Whatever is accepted must give a file that can be read again,
 * that plays within the tolerance, and that a second lossless run leaves alone. One
 * allocation is also made to fail. */
#include <stdlib.h>

#include "base/hash.h"
#include "keytrim.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static void check_settled(const keytrim_result *trimmed, const keytrim_options *options) {
    keytrim_result *again = NULL;
    require(keytrim_trim(keytrim_result_data(trimmed), keytrim_result_size(trimmed), options,
                         &again, NULL) == KEYTRIM_OK);
    require(keytrim_result_size(again) == keytrim_result_size(trimmed));
    keytrim_result_free(again);
}

/* Returns whether the input was accepted. */
static bool check_trim(const uint8_t *data, size_t size, const keytrim_options *options) {
    keytrim_result *trimmed = NULL;
    keytrim_result *compared = NULL;
    if (keytrim_trim(data, size, options, &trimmed, NULL) != KEYTRIM_OK) {
        return false;
    }
    require(keytrim_compare(data, size, keytrim_result_data(trimmed), keytrim_result_size(trimmed),
                            options, &compared, NULL) == KEYTRIM_OK);
    require(keytrim_result_summary(compared)->within_tolerance);
    require(keytrim_result_summary(compared)->after->keys ==
            keytrim_result_summary(trimmed)->after->keys);
    if (!options->curve_rule_count) {
        check_settled(trimmed, options);
    }
    keytrim_result_free(compared);
    keytrim_result_free(trimmed);
    return true;
}

/* `user` counts down the allocations, and the one that reaches 0 fails. */
static void *allocate(void *user, size_t size) {
    return --*(int64_t *)user == 0 ? NULL : malloc(size);
}

static void release(void *user, void *block) {
    (void)user;
    free(block);
}

static void check_failure(const uint8_t *data, size_t size, keytrim_options options) {
    const uint64_t choice = kt_hash(0, data, size);
    int64_t countdown = (int64_t)(choice % 128) + 1;
    options.allocator = (keytrim_allocator){allocate, release, &countdown};
    keytrim_result *result = NULL;
    const keytrim_status status =
        choice & 128 ? keytrim_trim(data, size, &options, &result, NULL)
                     : keytrim_compare(data, size, data, size, &options, &result, NULL);
    require(status == (countdown > 0 ? KEYTRIM_OK : KEYTRIM_ERROR_MEMORY));
    keytrim_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const keytrim_curve_rule rules[] = {{NULL, 0.05, KEYTRIM_UNIT_SHARE},
                                               {NULL, 0.01, KEYTRIM_UNIT_METRES},
                                               {NULL, 2, KEYTRIM_UNIT_DEGREES}};
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    const keytrim_format format = keytrim_detect(data, size);
    if (format == KEYTRIM_FORMAT_GLB || format == KEYTRIM_FORMAT_GLTF ||
        !check_trim(data, size, &options)) {
        return 0;
    }
    options.curve_rules = rules;
    options.curve_rule_count = size % 3 ? 3 : 1;
    options.keep_values = size % 5 == 0;
    options.detail = size % 2 == 0;
    require(check_trim(data, size, &options));
    check_failure(data, size, options);
    return 0;
}
