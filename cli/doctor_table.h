/* doctor_table.h - the layout that all of doctor's tables share. */
#pragma once

/* `remark` may be NULL. */
void print_row(const char *name, const char *state, const char *remark);
/* The first line of the text, under a row. */
void print_detail(const char *text);
