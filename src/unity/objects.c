/* Numbering the objects that reference keys name, in the order of their text. */
#include <stdlib.h>

#include "unity/asset.h"
#include "unity/value.h"

typedef struct mention {
    kt_yaml_span object;
    float *number;
} mention;

static int compare_mentions(const void *a, const void *b) {
    return kt_value_compare(((const mention *)a)->object, ((const mention *)b)->object);
}

static size_t add_mentions(mention *mentions, size_t count, kt_unity_curve *curve, float *numbers) {
    curve->curve.values = numbers + count;
    for (uint32_t i = 0; i < curve->curve.count; i++, count++) {
        mentions[count].object = curve->objects[i];
        mentions[count].number = &numbers[count];
    }
    return count;
}

bool kt_unity_number_objects(kt_job *job, kt_unity_curve *first, kt_unity_curve *second) {
    const size_t total = (size_t)first->curve.count + (second ? second->curve.count : 0);
    float *numbers = kt_alloc(job->arena, total, sizeof *numbers);
    mention *mentions = kt_alloc(job->arena, total, sizeof *mentions);
    if (!numbers || !mentions) {
        return kt_fail_memory(job->error);
    }
    const size_t count = add_mentions(mentions, 0, first, numbers);
    if (second) {
        (void)add_mentions(mentions, count, second, numbers);
    }
    qsort(mentions, total, sizeof *mentions, compare_mentions);
    uint32_t number = 0;
    for (size_t i = 0; i < total; i++) {
        number += i && compare_mentions(&mentions[i - 1], &mentions[i]);
        *mentions[i].number = (float)number;
    }
    kt_release(job->arena, mentions);
    return true;
}
