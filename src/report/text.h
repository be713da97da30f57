/* Reports for a terminal. A failure is left in the buffer. */
#ifndef KT_REPORT_TEXT_H
#define KT_REPORT_TEXT_H

#include "report/report.h"

/* The figures of the only file, or a table of all. */
void kt_text_summary(kt_buffer *out, const keytrim_report *report);

/* Every clip and track of an outcome that has its details. */
void kt_text_details(kt_buffer *out, const keytrim_report_options *options, const char *input,
                     const kt_outcome *outcome);

/* Moves the details of the entries that are due into `out`. */
void kt_text_due_details(kt_buffer *out, keytrim_report *report);

#endif
