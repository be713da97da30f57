/* Reads the YAML mapping of one keyframe, and rewrites the numbers in it that a refit changed. */
#include "unity/key.h"

#include "base/number.h"

/* In the order in which Unity writes them. Only the first four are in every version. */
typedef enum key_member {
    TIME,
    VALUE,
    IN_SLOPE,
    OUT_SLOPE,
    TANGENT_MODE,
    WEIGHTED_MODE,
    IN_WEIGHT,
    OUT_WEIGHT,
    OTHER_MEMBER
} key_member;

#define NAME(text)                                                                                 \
    { text, &(text)[sizeof(text) - 1] }
static const kt_yaml_span names[OTHER_MEMBER] = {
    NAME("time"),        NAME("value"),        NAME("inSlope"),  NAME("outSlope"),
    NAME("tangentMode"), NAME("weightedMode"), NAME("inWeight"), NAME("outWeight")};

enum { IN_WEIGHTED = 1, OUT_WEIGHTED = 2 };

/* Both tangents free, in every version's tangentMode; and also independent of each other. */
enum { FREE = 0, FREE_AND_BROKEN = 1 };

/* Trying `likely` first makes this one comparison for most lines of a file. */
static key_member identify(kt_yaml_span name, unsigned likely) {
    for (unsigned i = 0; i < OTHER_MEMBER; i++) {
        const unsigned which = (likely + i) % OTHER_MEMBER;
        if (kt_yaml_span_size(names[which]) == kt_yaml_span_size(name) &&
            memcmp(names[which].start, name.start, kt_yaml_span_size(name)) == 0) {
            return (key_member)which;
        }
    }
    return OTHER_MEMBER;
}

typedef struct key_entries {
    const char *line;
    unsigned present; /* a bit for each of `entries` */
    kt_yaml_entry entries[OTHER_MEMBER];
} key_entries;

static void scan_key(kt_yaml *yaml, key_entries *found) {
    const ptrdiff_t indent = yaml->indent;
    found->line = yaml->line;
    found->present = 0;
    unsigned likely = TIME;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry);) {
        const key_member which = identify(entry.name, likely);
        if (which == OTHER_MEMBER) {
            kt_yaml_skip(yaml, &entry);
        } else if (found->present >> which & 1) {
            kt_yaml_fail(yaml, entry.name.start, "a key has %s twice", names[which].start);
        } else {
            found->entries[which] = entry;
            found->present |= 1U << which;
            likely = which + 1;
        }
    }
}

static bool require(kt_yaml *yaml, const key_entries *found, key_member which) {
    const bool present = found->present >> which & 1;
    if (!present) {
        kt_yaml_fail(yaml, found->line, "a key has no %s%s", names[which].start,
                     yaml->line == yaml->text.end ? "; the file is cut short" : "");
    }
    return present;
}

static void read_member(kt_yaml *yaml, const key_entries *found, key_member which, uint32_t width,
                        float *numbers) {
    if (require(yaml, found, which)) {
        kt_value_floats(yaml, &found->entries[which], width, numbers, NULL);
    }
}

bool kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key) {
    key_entries found;
    scan_key(yaml, &found);
    read_member(yaml, &found, TIME, 1, &key->time);
    read_member(yaml, &found, VALUE, width, key->value);
    read_member(yaml, &found, IN_SLOPE, width, key->in_slope);
    read_member(yaml, &found, OUT_SLOPE, width, key->out_slope);
    for (uint32_t c = 0; c < width; c++) {
        key->in_weight[c] = key->out_weight[c] = KT_PLAIN_WEIGHT;
    }
    const bool has_mode = found.present >> WEIGHTED_MODE & 1;
    const uint32_t mode = has_mode ? kt_value_bits(found.entries[WEIGHTED_MODE].value) : 0;
    if (mode & IN_WEIGHTED) {
        read_member(yaml, &found, IN_WEIGHT, width, key->in_weight);
    }
    if (mode & OUT_WEIGHTED) {
        read_member(yaml, &found, OUT_WEIGHT, width, key->out_weight);
    }
    return found.present >> TANGENT_MODE & 1 &&
           kt_value_bits(found.entries[TANGENT_MODE].value) > FREE_AND_BROKEN;
}

kt_yaml_span kt_key_read_reference(kt_yaml *yaml, kt_key *key) {
    key_entries found;
    scan_key(yaml, &found);
    *key = (kt_key){0};
    read_member(yaml, &found, TIME, 1, &key->time);
    if (!require(yaml, &found, VALUE)) {
        return yaml->body;
    }
    const kt_yaml_span object = found.entries[VALUE].value;
    if (kt_yaml_span_size(object) < 2 || object.start[0] != '{' || object.end[-1] != '}') {
        kt_yaml_fail(yaml, object.start, "value should be a reference, such as {fileID: 0}");
    }
    return object;
}

/* ---- Rewriting */

static void replace(kt_splicer *splice, kt_yaml_span place, float number) {
    char text[KT_NUMBER_SIZE];
    kt_leave_out(splice, place.start, place.end);
    kt_buffer_text(splice->out, kt_format_float(text, number));
}

/* By bits, since a NaN that stays is no change. */
static bool differs(float a, float b) {
    uint32_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] != bits[1];
}

static bool any_differs(const float *was, const float *now, uint32_t width) {
    bool any = false;
    for (uint32_t c = 0; c < width; c++) {
        any = any || differs(was[c], now[c]);
    }
    return any;
}

/* The sides on which two keys' weights differ, as a weightedMode. */
static uint32_t weight_bits(const kt_key *a, const kt_key *b, uint32_t width) {
    return (any_differs(a->in_weight, b->in_weight, width) ? IN_WEIGHTED : 0) |
           (any_differs(a->out_weight, b->out_weight, width) ? OUT_WEIGHTED : 0);
}

static void rewrite_numbers(kt_yaml *yaml, const kt_yaml_entry *entry, uint32_t width,
                            const float *now, kt_splicer *splice) {
    float was[KT_CURVE_WIDTH];
    kt_yaml_span places[KT_CURVE_WIDTH];
    kt_value_floats(yaml, entry, width, was, places);
    for (uint32_t c = 0; !yaml->failed && c < width; c++) {
        if (differs(was[c], now[c])) {
            replace(splice, places[c], now[c]);
        }
    }
}

static void rewrite_mode(const kt_yaml_entry *entry, uint32_t mode, kt_splicer *splice) {
    if (kt_yaml_span_size(entry->value) && mode != kt_value_bits(entry->value)) {
        replace(splice, entry->value, (float)mode);
    }
}

void kt_key_rewrite(kt_yaml *yaml, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_splicer *splice) {
    const bool reshaped = any_differs(was->value, now->value, width) ||
                          any_differs(was->in_slope, now->in_slope, width) ||
                          any_differs(was->out_slope, now->out_slope, width);
    const uint32_t reweighted = weight_bits(now, was, width);
    const kt_key plain = {
        .in_weight = {KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT},
        .out_weight = {KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT}};
    const uint32_t weighted = reweighted & weight_bits(now, &plain, width);
    const float *const numbers[OTHER_MEMBER + 1] = {
        [TIME] = &now->time,
        [VALUE] = now->value,
        [IN_SLOPE] = now->in_slope,
        [OUT_SLOPE] = now->out_slope,
        [IN_WEIGHT] = weighted & IN_WEIGHTED ? now->in_weight : NULL,
        [OUT_WEIGHT] = weighted & OUT_WEIGHTED ? now->out_weight : NULL};
    const ptrdiff_t indent = yaml->indent;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        const key_member which = identify(entry.name, TIME);
        const float *own = numbers[which];
        if (own) {
            rewrite_numbers(yaml, &entry, which == TIME ? 1 : width, own, splice);
        } else if (which == TANGENT_MODE &&
                   (reshaped || kt_value_bits(entry.value) > FREE_AND_BROKEN)) {
            rewrite_mode(&entry,
                         any_differs(now->in_slope, now->out_slope, width) ? FREE_AND_BROKEN : FREE,
                         splice);
        } else if (which == WEIGHTED_MODE) {
            rewrite_mode(&entry, (kt_value_bits(entry.value) & ~reweighted) | weighted, splice);
        }
    }
}
