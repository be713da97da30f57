/* The HTML report: the page of src/report/web around its data.
 *
 * The page stays under 10 MB whatever it covers. So each file's tracks and poses, its charts, are
 * thinned to a share of that as the file is added, and when the charts of many files do not fit
 * together, those of the files that lost the fewest keys go. What is kept does not depend on the
 * order in which files were added. */
#ifndef KT_REPORT_PAGE_H
#define KT_REPORT_PAGE_H

#include "report/report.h"

/* The text before and after the data, with terminators; see cmake/embed.cmake. */
extern const unsigned char kt_page_head[];
extern const unsigned char kt_page_tail[];

/* Gives an entry that is about to be added its charts. False if memory ran out. */
bool kt_page_prepare(keytrim_report *report, kt_entry *entry, const kt_outcome *outcome);

/* A failure is left in the buffer. */
void kt_page_write(kt_buffer *out, const keytrim_report *report);

#endif
