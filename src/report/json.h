/* The JSON report, whose fields docs/reports.md lists. The page is built on the same fields. */
#ifndef KT_REPORT_JSON_H
#define KT_REPORT_JSON_H

#include "report/json_writer.h"
#include "report/report.h"

void kt_json_report(kt_buffer *out, const keytrim_report *report);

/* Parts of it: the report's fields but "files", a file's fields but "clips", and a clip's object.
 */
void kt_json_head(kt_writer *json, const keytrim_report *report);
void kt_json_file(kt_writer *json, const kt_entry *entry);
void kt_json_clip(kt_writer *json, const char *key, const kt_outcome *outcome, size_t index);

#endif
