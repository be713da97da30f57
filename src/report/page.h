/* The HTML report: the page of src/report/web around its data.
 *
 * The page stays under 10 MB whatever it covers. So each clip's charts are thinned and deflated as
 * its file is added. They take their turns for room: first the worst clip of every file, by how
 * many keys the file lost, then the second worst, and so on. What is kept does not depend on the
 * order in which files were added. */
#ifndef KT_REPORT_PAGE_H
#define KT_REPORT_PAGE_H

#include "report/report.h"

/* How large the page may grow. */
#define KT_PAGE_BYTES 9800000

/* The text before and after the data, with terminators; see cmake/embed.cmake. */
extern const unsigned char kt_page_head[];
extern const unsigned char kt_page_tail[];

/* Gives an entry that is about to be added its charts. False if memory ran out. */
bool kt_page_prepare(keytrim_report *report, kt_entry *entry, const kt_outcome *outcome);

/* Its part that packs the `most` worst clips. They share `budget` bytes before deflating. */
bool kt_page_pack(kt_entry *entry, const kt_outcome *outcome, size_t most, size_t budget);

/* A failure is left in the buffer. */
void kt_page_write(kt_buffer *out, const keytrim_report *report);

#endif
