/* The JSON report, whose fields docs/reports.md lists, and the writer that the page shares. */
#ifndef KT_REPORT_JSON_H
#define KT_REPORT_JSON_H

#include "report/report.h"

/* ---- The writer, which minds the commas */

/* Start with `kt_writer json = {.out = buffer}`. Below, `key` is NULL for an item of an array. */
typedef struct kt_writer {
    kt_buffer *out;
    bool indented;
    bool for_display; /* strings are made printable, and cut to a length that can be shown */
    size_t depth;
    bool has_items; /* whether the innermost object or array has one yet */
} kt_writer;

/* Begins a value, for the caller to append. */
void kt_write_key(kt_writer *json, const char *key);

/* `bracket` is one of "{[" to open, and of "}]" to close. */
void kt_write_open(kt_writer *json, const char *key, char bracket);
void kt_write_close(kt_writer *json, char bracket);

void kt_write_bool(kt_writer *json, const char *key, bool value);
void kt_write_count(kt_writer *json, const char *key, uint64_t count);
void kt_write_number(kt_writer *json, const char *key, double number);    /* null unless finite */
void kt_write_string(kt_writer *json, const char *key, const char *text); /* null if NULL */

/* ---- The report */

void kt_json_report(kt_buffer *out, keytrim_report *report);

/* For the page: the fields of a report but "files", of a file but "clips", of a clip and a peak. */
void kt_json_head(kt_writer *json, const keytrim_report *report);
void kt_json_file(kt_writer *json, const kt_entry *entry);
void kt_json_clip(kt_writer *json, const kt_outcome *outcome, size_t index);
void kt_json_peak(kt_writer *json, const kt_excess *found, const char *playback);

#endif
