#include "backend-tracefs/process/switch_state.h"

#include <stdlib.h>

struct state_bits state_bits_of(const struct event_format *sched_switch)
{
	static const struct state_bits usual = { .dead = 0x30, .stopped = 0x0c, .any = 0xff };
	const char *at = sched_switch && sched_switch->text
				 ? strstr(sched_switch->text, "__print_flags(")
				 : NULL;
	struct state_bits bits = { 0 };

	while (at && (at = strchr(at, '{'))) {
		char *end;
		uint64_t bit = strtoull(++at, &end, 0);
		const char *quote = end + strspn(end, ", ");

		if (*quote != '"' || !quote[1])
			continue;
		bits.any |= bit;
		bits.dead |= strchr("XZx", quote[1]) ? bit : 0;
		bits.stopped |= strchr("Tt", quote[1]) ? bit : 0;
	}
	return bits.any ? bits : usual;
}

enum thread_state state_after_switch(const struct state_bits *bits, int64_t prev_state)
{
	if (prev_state & bits->dead)
		return THREAD_DEAD;
	if (prev_state & bits->stopped)
		return THREAD_STOPPED;
	return prev_state & bits->any ? THREAD_SLEEPING : THREAD_QUEUED;
}
