#include "backend-tracefs/offline/text/log_prefix.h"

#include <sys/param.h>

enum {
	LONGEST_PREFIX = 128,
	BRACKETS = 2
};

static bool take_record_header(struct span *head)
{
	struct span rest = *head;
	uint64_t number;

	for (int i = 0; i < 3; i++)
		if (!span_take_digits(&rest, 10, &number) || !span_take(&rest, ","))
			return false;
	return span_find_after(rest, ";", head);
}

/* trace-cmd may put "kernel: " before a line too, as an instance's name. */
static void take_syslog_header(struct span *head)
{
	struct span rest;

	if (!span_starts_with(*head, " ") && !span_starts_with(*head, "[") &&
	    span_find_after(*head, " kernel: ", &rest))
		*head = rest;
}

static void take_level(struct span *head)
{
	struct span rest = *head;
	uint64_t level;

	if (span_take(&rest, "kern  :"))
		span_find_after(rest, ": ", head);
	else if (span_take(&rest, "<") && span_take_digits(&rest, 10, &level) &&
		 span_take(&rest, ">"))
		*head = rest;
}

bool take_log_prefix(struct span *line)
{
	struct span head = { line->at, line->at + MIN(span_length(*line), LONGEST_PREFIX) };
	const char *start = line->at;

	if (!take_record_header(&head)) {
		int count = 0;

		take_syslog_header(&head);
		take_level(&head);
		while (count < BRACKETS && span_starts_with(head, "[") &&
		       span_find_after(head, "]", &head))
			count++;
		if (count)
			span_take(&head, " ");
	}
	line->at = head.at;
	return line->at != start;
}
