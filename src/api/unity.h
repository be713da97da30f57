/* keytrim_trim and keytrim_compare for Unity text, and what the two share. */
#ifndef KT_API_UNITY_H
#define KT_API_UNITY_H

#include "api/call.h"
#include "rules/curves.h"
#include "unity/unity.h"

/* In these two, `job->arena` is the result's arena, and `options` are complete and valid. */
bool kt_trim_unity(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                   keytrim_result *result);

bool kt_compare_unity(kt_job *job, const void *data, size_t size, const void *other,
                      size_t other_size, const keytrim_options *options, keytrim_result *result);

/* kt_unity_read, with clips that have no name called "#0" and so on. */
bool kt_unity_load(kt_job *job, const void *data, size_t size, kt_unity_asset *asset);

/* `bytes` is the text of the keys, with their lines in pptrCurveMapping. */
keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset);

static inline kt_curve_label kt_unity_label(const kt_unity_curve *curve) {
    return (kt_curve_label){
        .section = curve->section->name, .path = curve->path, .attribute = curve->attribute};
}

#endif
