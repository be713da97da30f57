#include "api/result.h"

void keytrim_result_free(keytrim_result *result) {
    if (result) {
        kt_arena_clear(&result->arena);
    }
}

const void *keytrim_result_data(const keytrim_result *result) {
    return result->data;
}

size_t keytrim_result_size(const keytrim_result *result) {
    return result->size;
}

const keytrim_summary *keytrim_result_summary(const keytrim_result *result) {
    return &result->outcome.summary;
}

const keytrim_buffer *keytrim_result_buffer(const keytrim_result *result, size_t index) {
    return index < result->buffer_count ? &result->buffers[index] : NULL;
}

const keytrim_trimmed_track *keytrim_result_track(const keytrim_result *result, size_t index) {
    return index < result->track_count ? &result->tracks[index] : NULL;
}

const keytrim_clip_summary *keytrim_result_clip(const keytrim_result *result, size_t index) {
    return index < result->outcome.clip_count ? &result->outcome.clips[index] : NULL;
}

const char *keytrim_result_warning(const keytrim_result *result, size_t index) {
    return index < result->outcome.warning_count ? result->outcome.warnings[index] : NULL;
}

const char *keytrim_result_unmatched(const keytrim_result *result, size_t index) {
    return index < result->outcome.unmatched_count ? result->outcome.unmatched[index] : NULL;
}

bool keytrim_result_matched(const keytrim_result *result, keytrim_rule_list list, size_t index,
                            const char **why) {
    const bool exists =
        (unsigned)list < KT_RULE_LIST_COUNT && index < result->rules.lists[list].count;
    const kt_rule_state state = exists ? result->rules.lists[list].states[index]
                                       : (kt_rule_state){.why = "there is no such rule"};
    if (why) {
        *why = state.why;
    }
    return state.matched;
}
