#include "dcore/vm/errors.h"

enum {
	ERRORS_SHOWN = 20 /* at one place */
};

struct error_place {
	unsigned shown;
	struct clause_error last; /* its `repeats` have not been reported yet */
	struct clause_record record;
	struct strbuf message;
};

void error_log_add(struct error_log *log, struct printer *printer, const void *place,
		   const struct clause_error *error)
{
	log->places.value_size = sizeof(struct error_place);

	struct error_place *entry = table_insert(&log->places, &place, sizeof(place), NULL);

	if (!entry->shown)
		vec_push(&log->in_order, entry);
	if (entry->shown < ERRORS_SHOWN) {
		entry->shown++;
		printer->error(printer, error);
		return;
	}
	entry->record = *error->record;
	strbuf_truncate(&entry->message, 0);
	strbuf_puts(&entry->message, error->message);
	entry->last = (struct clause_error){ &entry->record, strbuf_text(&entry->message),
					     error->action, error->loc, entry->last.repeats + 1 };
}

void error_log_report(struct error_log *log, struct printer *printer)
{
	vec_each(entry, &log->in_order) {
		if ((*entry)->last.repeats)
			printer->error(printer, &(*entry)->last);
		(*entry)->last.repeats = 0;
	}
}

void error_log_free(struct error_log *log)
{
	vec_each(entry, &log->in_order)
		strbuf_free(&(*entry)->message);
	vec_free(&log->in_order);
	table_free(&log->places);
}
