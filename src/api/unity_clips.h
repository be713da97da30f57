/* What trimming and comparing Unity assets share. */
#ifndef KT_API_UNITY_CLIPS_H
#define KT_API_UNITY_CLIPS_H

#include "api/curves_clip.h"
#include "unity/asset.h"

/* kt_unity_read, with clips that have no name called "#0" and so on. */
bool kt_unity_load(kt_job *job, const void *data, size_t size, kt_unity_asset *asset);

/* `bytes` is the text of the keys, with their lines in pptrCurveMapping. */
keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset);

static inline kt_curve_label kt_unity_label(const kt_unity_curve *curve) {
    return (kt_curve_label){
        .section = curve->section->name, .path = curve->path, .attribute = curve->attribute};
}

#endif
