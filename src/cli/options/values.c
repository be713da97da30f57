/* Parses numbers with their units, paths and rules, and stores them in a command. */
#include <float.h>
#include <math.h>

#include "base/number.h"
#include "cli/io/path.h"
#include "cli/options/table.h"

typedef struct quantity {
    double value;
    keytrim_unit unit;
} quantity;

typedef struct suffix {
    const char *text; /* in lower case */
    double divisor;   /* dividing makes "2mm" and "0.002m" the same double */
    keytrim_unit unit;
} suffix;

/* Reads a finite number and one of the suffixes, in any letter case. They end with a NULL text. */
static bool read_amount(const char *text, const suffix *suffixes, quantity *amount) {
    double number = 0;
    const size_t length = kt_parse_double(text, strlen(text), &number);
    const char *rest = text + length + strspn(text + length, " ");
    for (; length && suffixes->text; suffixes++) {
        if (strlen(rest) == strlen(suffixes->text) && kt_ends_with(rest, suffixes->text)) {
            /* Adding 0 turns -0 into 0. */
            *amount = (quantity){number / suffixes->divisor + 0.0, suffixes->unit};
            return fabs(amount->value) <= DBL_MAX;
        }
    }
    return false;
}

static bool read_plain(const char *text, double *value) {
    static const suffix none[] = {{"", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    quantity amount = {0};
    const bool read = read_amount(text, none, &amount);
    *value = amount.value;
    return read;
}

/* Only 0 may go without a unit, and then has `zero_unit`. */
static bool read_bound(const char *text, keytrim_unit zero_unit, quantity *amount) {
    static const suffix units[] = {
        {"mm", 1000, KEYTRIM_UNIT_METRES}, {"cm", 100, KEYTRIM_UNIT_METRES},
        {"m", 1, KEYTRIM_UNIT_METRES},     {"%", 100, KEYTRIM_UNIT_SHARE},
        {"pct", 100, KEYTRIM_UNIT_SHARE},  {"deg", 1, KEYTRIM_UNIT_DEGREES},
        {"abs", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    if (read_plain(text, &amount->value)) {
        amount->unit = zero_unit;
        return amount->value == 0;
    }
    return read_amount(text, units, amount) && amount->value >= 0;
}

static const char *unless_comma(const char *text, const char *expected) {
    return strchr(text, ',') ? "a number with a decimal point, not a comma" : expected;
}

static const char *read_distance(const char *text, quantity *amount) {
    if (read_bound(text, KEYTRIM_UNIT_METRES, amount) &&
        (amount->unit == KEYTRIM_UNIT_METRES || amount->unit == KEYTRIM_UNIT_SHARE)) {
        return NULL;
    }
    return unless_comma(text, "a distance with its unit: 2mm, 0.2cm, 0.002m, or 0.1% or 0.1pct of "
                              "the model's size");
}

const char *kt_read_distance(kt_value *value) {
    quantity amount = {0};
    const char *expected = read_distance(value->text, &amount);
    *(double *)value->field = amount.unit == KEYTRIM_UNIT_METRES ? amount.value : 0;
    *(double *)value->second = amount.unit == KEYTRIM_UNIT_SHARE ? amount.value : 0;
    return expected;
}

const char *kt_read_positive_distance(kt_value *value) {
    const char *expected = kt_read_distance(value);
    return expected || *(double *)value->field + *(double *)value->second > 0 ? expected
                                                                              : "more than 0";
}

const char *kt_read_share(kt_value *value) {
    static const suffix units[] = {{"", 1, KEYTRIM_UNIT_SHARE},
                                   {"%", 100, KEYTRIM_UNIT_SHARE},
                                   {"pct", 100, KEYTRIM_UNIT_SHARE},
                                   {0}};
    quantity amount;
    if (!read_amount(value->text, units, &amount) || amount.value < 0 || amount.value > 1) {
        return unless_comma(value->text, "a share from 0 to 1, such as 0.25");
    }
    *(double *)value->field = amount.value;
    return NULL;
}

const char *kt_read_slope(kt_value *value) {
    double *slope = value->field;
    const bool read = read_plain(value->text, slope) && *slope >= 0;
    return read ? NULL : unless_comma(value->text, "a slope of 0 or more, such as 0.0001");
}

const char *kt_read_bytes(kt_value *value) {
    static const suffix multiples[] = {
        {"", 1, 0},          {"b", 1, 0},         {"k", 1e-3, 0},      {"kb", 1e-3, 0},
        {"m", 1e-6, 0},      {"mb", 1e-6, 0},     {"g", 1e-9, 0},      {"gb", 1e-9, 0},
        {"kib", 0x1p-10, 0}, {"mib", 0x1p-20, 0}, {"gib", 0x1p-30, 0}, {0}};
    quantity amount;
    const double size = read_amount(value->text, multiples, &amount) ? round(amount.value) : 0;
    if (size < 1 || size > 0x1p53) {
        return unless_comma(value->text, "a size such as 4096, 200k, 1.5M or 64KiB");
    }
    *(uint64_t *)value->field = (uint64_t)size;
    return NULL;
}

/* A whole number from `least` on. */
static bool read_count(const char *text, uint32_t least, uint32_t *count) {
    double number = 0;
    if (text[strspn(text, "0123456789")] || !read_plain(text, &number) || number < least ||
        number > UINT32_MAX) {
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

const char *kt_read_threads(kt_value *value) {
    return read_count(value->text, 1, value->field) ? NULL : "a number of threads, 1 or more";
}

const char *kt_read_runs(kt_value *value) {
    return read_count(value->text, 0, value->field) ? NULL : "a number of runs";
}

const char *kt_read_choice(kt_value *value) {
    const char *choice = value->form;
    for (unsigned index = 0; *choice; index++) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(value->text) && !strncmp(choice, value->text, length)) {
            memcpy(value->field, &index, sizeof index);
            return NULL;
        }
        choice += length + (choice[length] != '\0');
    }
    return value->form;
}

const char *kt_read_choices(kt_value *value) {
    unsigned index = 0;
    const char *expected =
        kt_read_choice(&(kt_value){.text = value->text, .form = value->form, .field = &index});
    *(uint32_t *)value->field |= 1U << index;
    return expected;
}

/* ---- Paths */

const char *kt_read_path(kt_value *value) {
    *(const char **)value->field = kt_path_from_argument(value->text);
    return NULL;
}

const char *kt_read_output(kt_value *value) {
    value->text = strcmp(value->text, "/dev/stdout") != 0 ? value->text : "-";
    return kt_read_path(value);
}

const char *kt_read_page(kt_value *value) {
    /* "--report a.glb b.glb" must not turn a.glb into a web page. */
    const bool fits = kt_path_extension(value->text) == KT_EXTENSION_OTHER &&
                      !kt_path_unity_ending(value->text) && strcmp(value->text, "-") != 0;
    return fits ? kt_read_path(value) : "the name of a page to write, such as report.html";
}

/* ---- Lists */

static const char *append(kt_value *value, const void *item, size_t size) {
    size_t *count = value->second;
    char *items = NULL;
    memcpy(&items, value->field, sizeof items);
    items = kt_with_room(items, *count, size);
    memcpy(items + (*count)++ * size, item, size);
    memcpy(value->field, &items, sizeof items);
    return NULL;
}

const char *kt_read_glob(kt_value *value) {
    return append(value, &value->text, sizeof value->text);
}

const char *kt_read_path_glob(kt_value *value) {
    value->text = kt_path_from_argument(value->text);
    return kt_read_glob(value);
}

/* Cuts "GLOB=" from the text and returns GLOB, or NULL if there is none. Names may hold "=" too. */
static const char *take_selector(kt_value *value) {
    const char *start = value->text;
    const char *equals = strrchr(start, '=');
    if (!equals || equals == start) {
        return NULL;
    }
    value->text = equals + 1;
    return kt_kept_part(start, (size_t)(equals - start));
}

const char *kt_read_joint_rule(kt_value *value) {
    const char *glob = take_selector(value);
    quantity amount = {0};
    const char *expected =
        glob ? read_distance(value->text, &amount) : "GLOB=D, such as '*Hand=0.2mm'";
    const keytrim_joint_rule rule = {glob, amount.value, amount.unit};
    return expected ? expected : append(value, &rule, sizeof rule);
}

const char *kt_read_curve_rule(kt_value *value) {
    const char *what = take_selector(value);
    quantity amount = {0};
    if (!read_bound(value->text, KEYTRIM_UNIT_ABSOLUTE, &amount)) {
        return unless_comma(value->text, "a bound with its unit: 1mm, 0.5deg, 1% or 1pct of each "
                                         "curve's range, or 0.001abs");
    }
    const keytrim_curve_rule rule = {what, amount.value, amount.unit};
    return append(value, &rule, sizeof rule);
}

/* Unity's keys may lie before 0. */
const char *kt_read_time_rules(kt_value *value) {
    static const suffix units[] = {
        {"", 1, KEYTRIM_UNIT_ABSOLUTE}, {"s", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    const char *clip = take_selector(value);
    for (const char *at = value->text;; at++) {
        at += strspn(at, " ");
        const size_t length = strcspn(at, ",");
        quantity time;
        if (!read_amount(kt_kept_part(at, length), units, &time)) {
            return "times in seconds, such as 1.5,3 or Run=1.5,3";
        }
        const keytrim_time_rule rule = {clip, time.value};
        append(value, &rule, sizeof rule);
        at += length;
        if (!*at) {
            return NULL;
        }
    }
}
