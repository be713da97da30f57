/* What a report remembers of each file. */
#ifndef KT_REPORT_REPORT_H
#define KT_REPORT_REPORT_H

#include "report/outcome.h"

typedef enum kt_entry_status {
    KT_ENTRY_CHANGED, /* or would be, in a simulation */
    KT_ENTRY_UNCHANGED,
    KT_ENTRY_COMPARED,
    KT_ENTRY_SKIPPED,
    KT_ENTRY_FAILED,
    KT_ENTRY_STATUSES
} kt_entry_status;

typedef struct kt_entry {
    kt_arena arena; /* owns the entry itself, and all that it points to */
    size_t index;
    kt_entry_status status;
    const char *input;
    const char *output; /* may be NULL */
    const char *cause;  /* NULL unless it was skipped or failed */
    kt_outcome outcome; /* without its rig and details; with a cause, only warnings are set */
    const char *const *notes;
    size_t note_count;
    bool has_percentile;
    kt_buffer details; /* the verbose text, until it is rendered */
    kt_buffer charts;  /* the page's tracks and poses, unless there is no room for them */
} kt_entry;

typedef struct kt_totals {
    size_t files;
    size_t statuses[KT_ENTRY_STATUSES];
    size_t gltf_files;
    size_t unity_files;
    keytrim_weight before;
    keytrim_weight after;
    bool gzip_estimated;
} kt_totals;

struct keytrim_report {
    kt_arena arena; /* owns the report itself */
    keytrim_report_options options;
    kt_entry **entries; /* `options.file_count` of them, NULL until added */
    size_t rendered;    /* the details of the entries before this one have been rendered */
    bool legend_rendered;
    kt_buffer text; /* the last rendering */
    /* See report/page.h. */
    size_t chart_bytes;
    const kt_entry *best_refused; /* no entry that it outranks gets charts; may be NULL */
};

/* Copies a file into an entry that has its arena. `outcome` is NULL if the file has a cause
 * instead. False if memory ran out. */
bool kt_entry_fill(kt_entry *entry, const keytrim_report_file *file, const kt_outcome *outcome);

kt_totals kt_report_totals(const keytrim_report *report);

static inline bool kt_is_gltf(const kt_outcome *outcome) {
    return outcome->summary.format == KEYTRIM_FORMAT_GLB ||
           outcome->summary.format == KEYTRIM_FORMAT_GLTF;
}

#endif
