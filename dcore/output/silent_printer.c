/* silent_printer.c - for the part of a run that nobody is to see. */
#include "dcore/output/printer.h"

static void ignore(UNUSED struct printer *printer)
{
}

static void begin_record(UNUSED struct printer *printer, UNUSED const struct clause_record *record)
{
}

static void item(UNUSED struct printer *printer, UNUSED const struct item *item)
{
}

static void error(UNUSED struct printer *printer, UNUSED const struct clause_error *error)
{
}

static void drops(UNUSED struct printer *printer, UNUSED enum drop_kind kind, UNUSED int cpu,
		  UNUSED uint64_t count, UNUSED const char *advice)
{
}

static void notice(UNUSED struct printer *printer, UNUSED const char *text)
{
}

static int reopen(UNUSED struct printer *printer, UNUSED const char *path, UNUSED struct diag *diag)
{
	return 0;
}

static int flush(UNUSED struct printer *printer, UNUSED struct diag *diag)
{
	return 0;
}

struct printer silent_printer(void)
{
	return (struct printer){
		.begin_record = begin_record,
		.item = item,
		.end_record = ignore,
		.error = error,
		.drops = drops,
		.notice = notice,
		.reopen = reopen,
		.truncate = ignore,
		.flush = flush,
		.free = ignore,
	};
}
