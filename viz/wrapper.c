#include "viz/wrapper.h"

static struct printer *next_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct wrapper, printer)->next;
}

static uint64_t pass_advance(struct printer *printer, const struct moment *moment)
{
	return next_of(printer)->advance(next_of(printer), moment);
}

static void pass_begin_record(struct printer *printer, const struct clause_record *record)
{
	next_of(printer)->begin_record(next_of(printer), record);
}

static void pass_item(struct printer *printer, const struct item *item)
{
	next_of(printer)->item(next_of(printer), item);
}

static void pass_end_record(struct printer *printer)
{
	next_of(printer)->end_record(next_of(printer));
}

static void pass_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			 size_t count)
{
	next_of(printer)->summary(next_of(printer), snapshots, count);
}

static void pass_error(struct printer *printer, const struct clause_error *error)
{
	next_of(printer)->error(next_of(printer), error);
}

static void pass_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
		       const char *advice)
{
	next_of(printer)->drops(next_of(printer), kind, cpu, count, advice);
}

static void pass_notice(struct printer *printer, const char *text)
{
	next_of(printer)->notice(next_of(printer), text);
}

static int pass_reopen(struct printer *printer, const char *path, struct diag *diag)
{
	return next_of(printer)->reopen(next_of(printer), path, diag);
}

static void pass_truncate(struct printer *printer)
{
	next_of(printer)->truncate(next_of(printer));
}

static int pass_flush(struct printer *printer, struct diag *diag)
{
	return next_of(printer)->flush(next_of(printer), diag);
}

static void free_both(struct printer *printer)
{
	next_of(printer)->free(next_of(printer));
	free(printer);
}

struct wrapper wrapper_around(struct printer *next)
{
	const struct printer printer = {
		.advance = next->advance ? pass_advance : NULL,
		.begin_record = pass_begin_record,
		.item = pass_item,
		.end_record = pass_end_record,
		.summary = next->summary ? pass_summary : NULL,
		.error = pass_error,
		.drops = pass_drops,
		.notice = pass_notice,
		.reopen = pass_reopen,
		.truncate = pass_truncate,
		.flush = pass_flush,
		.free = free_both,
	};

	return (struct wrapper){ printer, next };
}
