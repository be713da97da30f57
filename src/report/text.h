/* Reports for a terminal. */
#ifndef KT_REPORT_TEXT_H
#define KT_REPORT_TEXT_H

#include "base/figure.h"
#include "report/report.h"

/* The figures of the only file, or a table of all. */
void kt_text_summary(kt_buffer *out, keytrim_report *report);

/* Every clip and track of an outcome that has its details, as a text in the report's arena. */
char *kt_text_details(keytrim_report *report, const char *input, const kt_outcome *outcome);

/* Moves the details of the entries that are due into `out`. */
void kt_text_due_details(kt_buffer *out, keytrim_report *report);

/* ---- What the three kinds of text share */

#define KT_LABEL "  %-17s"
#define KT_HOW_TO_WRITE                                                                            \
    "To write the result, add -o PATH, or --in-place (keytrim undo takes that back)."

/* Appends the rest of a line, made printable, and ends it without the spaces that trail it. */
void kt_text_line(kt_buffer *out, const char *format, ...) KT_PRINTF(2, 3);

void kt_text_weights(kt_buffer *out, const kt_totals *totals, bool comparison);
void kt_text_shares(kt_buffer *out, const keytrim_weight *weight);
void kt_text_advice(kt_buffer *out, const keytrim_weight *weight);
void kt_text_rig_names(kt_buffer *out, const kt_outcome *outcome);
void kt_text_unmatched(kt_buffer *out, const kt_outcome *outcome);

void kt_text_file(kt_buffer *out, keytrim_mode mode, const kt_entry *entry,
                  const kt_totals *totals);
void kt_text_folder(kt_buffer *out, const keytrim_report *report, const kt_totals *totals);

#endif
