/* keytrim_trim and keytrim_compare for Unity text. `job->arena` is the result's arena, and
 * `options` are complete and valid. */
#ifndef KT_API_UNITY_H
#define KT_API_UNITY_H

#include "api/result.h"
#include "base/job.h"

bool kt_trim_unity(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                   keytrim_result *result);

bool kt_compare_unity(kt_job *job, const void *data, size_t size, const void *other,
                      size_t other_size, const keytrim_options *options, keytrim_result *result);

#endif
