/* What keytrim_trim and keytrim_compare return. */
#ifndef KT_API_RESULT_H
#define KT_API_RESULT_H

#include "api/rules.h"
#include "report/outcome.h"

struct keytrim_result {
    kt_arena arena; /* owns the result itself, and all that it points to */
    kt_rules rules; /* started before a format's work begins; that work checks them */
    kt_outcome outcome;
    const void *data;
    size_t size;
    keytrim_buffer *buffers;
    size_t buffer_count;
    keytrim_trimmed_curve *curves;
    size_t curve_count;
    keytrim_trimmed_track *tracks;
    size_t track_count;
};

#endif
