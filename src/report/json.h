/* The JSON report, whose fields docs/reports.md lists. The page is built on the same fields. */
#ifndef KT_REPORT_JSON_H
#define KT_REPORT_JSON_H

#include "report/json_writer.h"
#include "report/report.h"

void kt_json_report(kt_buffer *out, const keytrim_report *report);

/* Its parts, each written into an open object: every field of the report but "files", every field
 * of a file but "clips", and "clips". */
void kt_json_head(kt_writer *json, const keytrim_report *report);
void kt_json_file(kt_writer *json, const kt_entry *entry);
void kt_json_clips(kt_writer *json, const kt_entry *entry);

#endif
