/* Reads the YAML mapping of one keyframe, and rewrites the numbers in it that a refit changed. */
#include "unity/key.h"

#include "base/number.h"

/* In the order in which Unity writes them. Only the first four are in every version. */
enum {
    TIME,
    VALUE,
    IN_SLOPE,
    OUT_SLOPE,
    TANGENT_MODE,
    WEIGHTED_MODE,
    IN_WEIGHT,
    OUT_WEIGHT,
    FIELDS
};

static const kt_yaml_name names[FIELDS] = {"time",        "value",        "inSlope",  "outSlope",
                                           "tangentMode", "weightedMode", "inWeight", "outWeight"};

enum { IN_WEIGHTED = 1, OUT_WEIGHTED = 2 };

/* Both tangents free, in every version's tangentMode; and also independent of each other. */
enum { FREE = 0, FREE_AND_BROKEN = 1 };

static const float plain_weights[KT_CURVE_WIDTH] = {KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT,
                                                    KT_PLAIN_WEIGHT, KT_PLAIN_WEIGHT};

static const kt_yaml_entry *require(const kt_yaml *yaml, const kt_yaml_entry *fields, int field) {
    if (!kt_yaml_span_size(fields[field].name)) {
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, fields[field].name.start, "a key has no %s%s",
                       names[field], yaml->line == yaml->text.end ? "; the file is cut short" : "");
    }
    return &fields[field];
}

bool kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key) {
    kt_yaml_entry fields[FIELDS];
    kt_yaml_fields(yaml, "a key", names, FIELDS, fields);
    kt_value_floats(yaml, require(yaml, fields, TIME), 1, &key->time);
    kt_value_floats(yaml, require(yaml, fields, VALUE), width, key->value);
    kt_value_floats(yaml, require(yaml, fields, IN_SLOPE), width, key->in_slope);
    kt_value_floats(yaml, require(yaml, fields, OUT_SLOPE), width, key->out_slope);
    memcpy(key->in_weight, plain_weights, sizeof plain_weights);
    memcpy(key->out_weight, plain_weights, sizeof plain_weights);
    const uint32_t mode = kt_value_bits(fields[WEIGHTED_MODE].value);
    if (mode & IN_WEIGHTED) {
        kt_value_floats(yaml, require(yaml, fields, IN_WEIGHT), width, key->in_weight);
    }
    if (mode & OUT_WEIGHTED) {
        kt_value_floats(yaml, require(yaml, fields, OUT_WEIGHT), width, key->out_weight);
    }
    return kt_value_bits(fields[TANGENT_MODE].value) > FREE_AND_BROKEN;
}

kt_yaml_span kt_key_read_reference(kt_yaml *yaml, kt_key *key) {
    kt_yaml_entry fields[FIELDS];
    kt_yaml_fields(yaml, "a key", names, FIELDS, fields);
    kt_value_floats(yaml, require(yaml, fields, TIME), 1, &key->time);
    const kt_yaml_span object = require(yaml, fields, VALUE)->value;
    if (kt_yaml_span_size(object) < 2 || object.start[0] != '{' || object.end[-1] != '}') {
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, object.start,
                       "value should be a reference, such as {fileID: 0}");
    }
    return object;
}

/* ---- Rewriting */

/* By bits, since a NaN that stays is no change. */
static bool differ(const void *was, const void *now, uint32_t width) {
    return memcmp(was, now, width * sizeof(float)) != 0;
}

/* The sides on which a key's weights differ from these, as a weightedMode. */
static uint32_t weight_bits(const kt_key *key, const float *in, const float *out, uint32_t width) {
    return (differ(key->in_weight, in, width) ? IN_WEIGHTED : 0) |
           (differ(key->out_weight, out, width) ? OUT_WEIGHTED : 0);
}

static void rewrite_numbers(kt_yaml_span value, uint32_t width, const float *now,
                            kt_splicer *splicer) {
    float was[KT_CURVE_WIDTH];
    kt_yaml_span places[KT_CURVE_WIDTH];
    const bool parsed = kt_value_parse_floats(value, width, was, places);
    for (uint32_t c = 0; parsed && c < width; c++) {
        if (differ(&was[c], &now[c], 1)) {
            kt_splice(splicer, places[c], kt_float_text(now[c]).text);
        }
    }
}

void kt_key_rewrite(kt_yaml_span text, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_splicer *splicer) {
    const bool reshaped = differ(was->value, now->value, width) ||
                          differ(was->in_slope, now->in_slope, width) ||
                          differ(was->out_slope, now->out_slope, width);
    const uint32_t reweighted = weight_bits(now, was->in_weight, was->out_weight, width);
    const uint32_t weighted = reweighted & weight_bits(now, plain_weights, plain_weights, width);
    const float tangent_mode =
        differ(now->in_slope, now->out_slope, width) ? FREE_AND_BROKEN : FREE;
    kt_yaml yaml = kt_yaml_open(text, NULL);
    (void)kt_yaml_item(&yaml, &(kt_yaml_entry){.indent = yaml.indent});
    for (kt_yaml_entry entry = kt_yaml_here(&yaml); kt_yaml_next(&yaml, &entry);) {
        const size_t field = kt_yaml_find_name(entry.name, names, FIELDS, 0);
        const uint32_t mode = kt_value_bits(entry.value);
        const float weighted_mode = (float)((mode & ~reweighted) | weighted);
        const float *const numbers[FIELDS + 1] = {&now->time,
                                                  now->value,
                                                  now->in_slope,
                                                  now->out_slope,
                                                  reshaped || mode > FREE_AND_BROKEN ? &tangent_mode
                                                                                     : NULL,
                                                  reweighted ? &weighted_mode : NULL,
                                                  weighted & IN_WEIGHTED ? now->in_weight : NULL,
                                                  weighted & OUT_WEIGHTED ? now->out_weight : NULL};
        const bool scalar = field == TIME || field == TANGENT_MODE || field == WEIGHTED_MODE;
        if (numbers[field]) {
            rewrite_numbers(entry.value, scalar ? 1 : width, numbers[field], splicer);
        }
    }
}
