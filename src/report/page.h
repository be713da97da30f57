/* The HTML report: the page of src/report/web around its data. Each file has an equal share of the
 * page's room and is written as it is added, so the order of adding does not show. */
#ifndef KT_REPORT_PAGE_H
#define KT_REPORT_PAGE_H

#include "report/report.h"

/* The text before and after the data, with terminators; see cmake/embed.cmake. */
extern const unsigned char kt_page_head[];
extern const unsigned char kt_page_tail[];

/* A file's object, in the report's arena, with charts if `outcome` has its details. Its figures and
 * a line of each list are written even past its share. */
char *kt_page_file(keytrim_report *report, kt_entry entry, const kt_outcome *outcome);

void kt_page_write(kt_buffer *out, keytrim_report *report);

#endif
