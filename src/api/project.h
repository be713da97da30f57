/* Where a call of the library gets its Unity rigs from. */
#ifndef KT_API_PROJECT_H
#define KT_API_PROJECT_H

#include "unity/find_rigs.h"

/* Takes the options' `project`, or else reads `rig_data` into the job's arena, unless that is a
 * glTF file. */
kt_rig_source kt_rig_source_open(kt_job *job, const keytrim_options *options);

static inline const char *kt_rig_name(const keytrim_options *options) {
    return options->rig_name ? options->rig_name : "the rig";
}

#endif
