#include "unity/key.h"

#include "base/number.h"
#include "unity/yaml.h"

/* In the order in which Unity writes them. Only the first four are in every version. */
typedef enum key_field {
    TIME,
    VALUE,
    IN_SLOPE,
    OUT_SLOPE,
    TANGENT_MODE,
    WEIGHTED_MODE,
    IN_WEIGHT,
    OUT_WEIGHT,
    OTHER_FIELD
} key_field;

#define NAME(text)                                                                                 \
    { text, &(text)[sizeof(text) - 1] }
static const kt_yaml_span names[OTHER_FIELD] = {
    NAME("time"),        NAME("value"),        NAME("inSlope"),  NAME("outSlope"),
    NAME("tangentMode"), NAME("weightedMode"), NAME("inWeight"), NAME("outWeight")};

enum { IN_WEIGHTED = 1, OUT_WEIGHTED = 2 };

/* Both tangents free, and independent of each other, in every version's tangentMode. */
enum { FREE_AND_BROKEN = 1 };

/* Trying `likely` first makes this one comparison for most lines of a file. */
static key_field identify(kt_yaml_span name, unsigned likely) {
    for (unsigned i = 0; i < OTHER_FIELD; i++) {
        const unsigned field = (likely + i) % OTHER_FIELD;
        if (kt_yaml_span_size(names[field]) == kt_yaml_span_size(name) &&
            memcmp(names[field].start, name.start, kt_yaml_span_size(name)) == 0) {
            return (key_field)field;
        }
    }
    return OTHER_FIELD;
}

typedef struct entry {
    const char *line;
    unsigned present; /* a bit for each of `fields` */
    kt_yaml_entry fields[OTHER_FIELD];
} entry;

static void scan_entry(kt_yaml *yaml, entry *found) {
    const ptrdiff_t indent = yaml->indent;
    found->line = yaml->line;
    found->present = 0;
    unsigned likely = TIME;
    for (kt_yaml_entry field; kt_yaml_field(yaml, indent, &field);) {
        const key_field which = identify(field.name, likely);
        if (which == OTHER_FIELD) {
            kt_yaml_skip(yaml, &field);
        } else if (found->present >> which & 1) {
            kt_yaml_fail(yaml, field.name.start, "a key has %s twice", names[which].start);
        } else {
            found->fields[which] = field;
            found->present |= 1U << which;
            likely = which + 1;
        }
    }
}

static bool require(kt_yaml *yaml, const entry *found, key_field which) {
    const bool present = found->present >> which & 1;
    if (!present) {
        kt_yaml_fail(yaml, found->line, "a key has no %s%s", names[which].start,
                     yaml->line == yaml->text.end ? "; the file is cut short" : "");
    }
    return present;
}

static void read_field(kt_yaml *yaml, const entry *found, key_field which, uint32_t width,
                       float *numbers) {
    if (require(yaml, found, which)) {
        kt_value_floats(yaml, &found->fields[which], width, numbers, NULL);
    }
}

void kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key) {
    entry found;
    scan_entry(yaml, &found);
    read_field(yaml, &found, TIME, 1, &key->time);
    read_field(yaml, &found, VALUE, width, key->value);
    read_field(yaml, &found, IN_SLOPE, width, key->in_slope);
    read_field(yaml, &found, OUT_SLOPE, width, key->out_slope);
    for (uint32_t c = 0; c < width; c++) {
        key->in_weight[c] = key->out_weight[c] = KT_PLAIN_WEIGHT;
    }
    const bool has_mode = found.present >> WEIGHTED_MODE & 1;
    const uint32_t mode = has_mode ? kt_value_bits(found.fields[WEIGHTED_MODE].value) : 0;
    if (mode & IN_WEIGHTED) {
        read_field(yaml, &found, IN_WEIGHT, width, key->in_weight);
    }
    if (mode & OUT_WEIGHTED) {
        read_field(yaml, &found, OUT_WEIGHT, width, key->out_weight);
    }
}

kt_yaml_span kt_key_read_reference(kt_yaml *yaml, kt_key *key) {
    entry found;
    scan_entry(yaml, &found);
    *key = (kt_key){0};
    read_field(yaml, &found, TIME, 1, &key->time);
    if (!require(yaml, &found, VALUE)) {
        return yaml->body;
    }
    const kt_yaml_span object = found.fields[VALUE].value;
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

static void rewrite_numbers(kt_yaml *yaml, const kt_yaml_entry *field, uint32_t width,
                            const float *now, kt_splicer *splice) {
    float was[KT_CURVE_WIDTH];
    kt_yaml_span places[KT_CURVE_WIDTH];
    kt_value_floats(yaml, field, width, was, places);
    for (uint32_t c = 0; c < width; c++) {
        if (differs(was[c], now[c])) {
            replace(splice, places[c], now[c]);
        }
    }
}

static void rewrite_mode(const kt_yaml_entry *field, uint32_t mode, kt_splicer *splice) {
    if (kt_yaml_span_size(field->value) && mode != kt_value_bits(field->value)) {
        replace(splice, field->value, (float)mode);
    }
}

void kt_key_rewrite(kt_yaml *yaml, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_splicer *splice) {
    const bool reshaped = any_differs(was->value, now->value, width) ||
                          any_differs(was->in_slope, now->in_slope, width) ||
                          any_differs(was->out_slope, now->out_slope, width);
    /* A refit only ever makes weights plain. */
    const uint32_t weighted =
        (any_differs(was->in_weight, now->in_weight, width) ? 0 : IN_WEIGHTED) |
        (any_differs(was->out_weight, now->out_weight, width) ? 0 : OUT_WEIGHTED);
    const float *const numbers[] = {
        [VALUE] = now->value, [IN_SLOPE] = now->in_slope, [OUT_SLOPE] = now->out_slope};
    const ptrdiff_t indent = yaml->indent;
    for (kt_yaml_entry field; kt_yaml_field(yaml, indent, &field); kt_yaml_skip(yaml, &field)) {
        const key_field which = identify(field.name, TIME);
        if (which >= VALUE && which <= OUT_SLOPE) {
            rewrite_numbers(yaml, &field, width, numbers[which], splice);
        } else if (which == TANGENT_MODE && (reshaped || kt_value_bits(field.value))) {
            rewrite_mode(&field, FREE_AND_BROKEN, splice);
        } else if (which == WEIGHTED_MODE) {
            rewrite_mode(&field, kt_value_bits(field.value) & weighted, splice);
        }
    }
}
