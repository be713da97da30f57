/* Trimming and comparing glTF files. The job's arena is the result's, and the options are complete
 * and valid. */
#ifndef KT_API_GLTF_H
#define KT_API_GLTF_H

#include "api/result.h"

bool kt_trim_gltf(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                  keytrim_result *result);

bool kt_compare_gltf(kt_job *job, const void *data, size_t size, const void *other,
                     size_t other_size, const keytrim_options *options, keytrim_result *result);

#endif
