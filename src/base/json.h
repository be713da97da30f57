/* JSON as spans of its own text, so that a writer can keep the bytes it has no reason to change. */
#ifndef KT_BASE_JSON_H
#define KT_BASE_JSON_H

#include "base/buffer.h"
#include "base/job.h"

#define KT_JSON_MAX_BYTES INT32_MAX
#define KT_JSON_MAX_DEPTH 256
/* Values and member names. Each takes 16 bytes of memory. */
#define KT_JSON_MAX_TOKENS 50000000

/* A value, or the name of a member. What it contains follows it in one array, and a member's value
 * follows its name. Every function that reads one accepts NULL, which stands for "absent". */
typedef struct kt_json {
    const char *text; /* quotes and brackets included */
    uint32_t length;
    uint32_t span; /* how many elements of the array it covers, itself included */
} kt_json;

/* Accepts one value of strict JSON. `*spaced` tells whether white space lies within it. */
bool kt_json_parse(kt_job *job, const char *text, size_t length, const kt_json **root,
                   bool *spaced);

static inline bool kt_json_is_object(const kt_json *value) {
    return value && value->text[0] == '{';
}

static inline bool kt_json_is_array(const kt_json *value) {
    return value && value->text[0] == '[';
}

static inline bool kt_json_is_string(const kt_json *value) {
    return value && value->text[0] == '"';
}

static inline bool kt_json_is_true(const kt_json *value) {
    return value && value->text[0] == 't';
}

static inline const char *kt_json_end(const kt_json *value) {
    return value->text + value->length;
}

/* The first item of an array, or the first name of an object; NULL for anything else. */
static inline const kt_json *kt_json_first_item(const kt_json *array) {
    return kt_json_is_array(array) && array->span > 1 ? array + 1 : NULL;
}

static inline const kt_json *kt_json_first_name(const kt_json *object) {
    return kt_json_is_object(object) && object->span > 1 ? object + 1 : NULL;
}

/* The item or name after `child`, which is one, or NULL. */
static inline const kt_json *kt_json_after(const kt_json *child) {
    const char *at = kt_json_end(child + (kt_json_is_string(child) && child->span > 1));
    while ((uint8_t)*at <= ' ') {
        at++;
    }
    return *at == ',' ? child + child->span : NULL;
}

/* The items of an array; 0 for anything else. */
uint32_t kt_json_count(const kt_json *array);

/* Those items by index. */
typedef struct kt_json_items {
    const kt_json **items;
    uint32_t count;
} kt_json_items;

kt_json_items kt_json_list(kt_arena *arena, const kt_json *array);

/* Whether `value` is the string `text`, however it is escaped. Here and below, `text` is ASCII
 * without quotes or backslashes, and not empty. */
bool kt_json_equals(const kt_json *value, const char *text);

/* The place of a string in a list that ends with NULL, or that of the NULL. */
size_t kt_json_choose(const kt_json *value, const char *const *choices);

/* Whether both are absent, or spelled alike. */
bool kt_json_same(const kt_json *a, const kt_json *b);

/* A member's value, or NULL if it is null. Of two with one name the last counts, as in
 * JavaScript. */
const kt_json *kt_json_get(const kt_json *object, const char *name);

/* The first item of a member that is an array, or NULL. */
static inline const kt_json *kt_json_first_of(const kt_json *object, const char *name) {
    return kt_json_first_item(kt_json_get(object, name));
}

/* kt_json_get for each of `names`, which ends with NULL. Returns whether there are others. */
bool kt_json_pick(const kt_json *object, const char *const *names, const kt_json **values);

/* False, leaving `*number` alone, unless `value` is a whole number that fits. */
bool kt_json_uint(const kt_json *value, uint32_t *number);

/* False, leaving `*number` alone, unless `value` is a number that is finite as a float. Null,
 * which JavaScript writes for NaN and reads as 0, is 0. */
bool kt_json_float(const kt_json *value, float *number);

/* False unless `array` holds exactly `count` such numbers. */
bool kt_json_floats(const kt_json *array, float *numbers, size_t count);

/* A string without its quotes and escapes; "" for anything else. */
char *kt_json_string(kt_arena *arena, const kt_json *value);

/* Removes the white space from valid JSON in place, and returns the new length. */
size_t kt_json_minify(char *text, size_t length);

/* The same for what a buffer holds from `start` on. */
static inline void kt_json_minify_from(kt_buffer *buffer, size_t start) {
    kt_buffer_reserve(buffer, 0);
    buffer->size = start + kt_json_minify(buffer->data + start, buffer->size - start);
    buffer->data[buffer->size] = '\0';
}

/* Appends `before` and a value, unless that is absent. */
static inline void kt_json_copy(kt_buffer *buffer, const char *before, const kt_json *value) {
    if (value) {
        kt_buffer_text(buffer, before);
        kt_buffer_append(buffer, value->text, value->length);
    }
}

/* Appends each member of `object` that is not among `names`, after a comma. */
void kt_json_copy_others(kt_buffer *buffer, const kt_json *object, const char *const *names);

/* Appends `before`, and returns where the members or items that follow it start. */
static inline size_t kt_json_begin(kt_buffer *buffer, const char *before) {
    kt_buffer_text(buffer, before);
    return buffer->size;
}

/* Puts "{}" or "[]" around those, each of which was appended after a comma. */
void kt_json_enclose(kt_buffer *buffer, size_t start, const char *brackets);

/* The same if there are any; if not, cuts the buffer back to `before` bytes. Returns whether. */
bool kt_json_enclose_any(kt_buffer *buffer, size_t before, size_t start, const char *brackets);

#endif
