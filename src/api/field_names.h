/* Messages are written with the command line's flags. A caller in C knows keytrim_options. */
#ifndef KT_API_FIELD_NAMES_H
#define KT_API_FIELD_NAMES_H

#include "base/job.h"

void kt_name_fields_in_error(keytrim_error *error);

/* Fails only if memory runs out. */
bool kt_name_fields_in_warnings(kt_job *job);

#endif
