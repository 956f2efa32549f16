#include "cli/doctor_table.h"

#include <stdio.h>
#include <string.h>

enum {
	NAME_WIDTH = 17,
	STATE_WIDTH = 7
};

void print_row(const char *name, const char *state, const char *remark)
{
	if (remark)
		printf("%-*s %-*s %s\n", NAME_WIDTH, name, STATE_WIDTH, state, remark);
	else
		printf("%-*s %s\n", NAME_WIDTH, name, state);
}

void print_detail(const char *text)
{
	printf("    %.*s\n", (int)strcspn(text, "\n"), text);
}
