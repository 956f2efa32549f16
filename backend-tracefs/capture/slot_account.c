#include "backend-tracefs/capture/slot_account.h"

#include <string.h>

#include "backend-tracefs/capture/extractor.h"

enum {
	SPARE_REGISTERS = 6
};

/* NULL unless the run is recorded, and for a probe that has come late. */
static struct slot_account *account_of(struct plan *plan, const struct enabled_probe *probe)
{
	return plan->is_recorded && probe->index < plan->program->probes.count
		       ? &plan->slot_accounts[probe->index]
		       : NULL;
}

bool probe_takes_slots(struct plan *plan, const struct enabled_probe *probe, uint64_t slots)
{
	struct slot_account *account = account_of(plan, probe);

	if (probe_slots(plan, probe) & slots)
		return true;
	if (account)
		account->withheld |= slots;
	return false;
}

static const struct event_field *field_of(const struct tap *tap, const struct fetch *source)
{
	return tap->event && fetch_is_field(source) ? event_field_find(tap->event, source->name)
						    : NULL;
}

/* In a program, a fetch from memory would need a witness. */
static bool is_register(const struct tap *tap, const struct fetch *source)
{
	return !tap->event && !(site_is_sampled(tap->site) && fetch_has_load(source));
}

uint64_t spare_slots(const struct tap *tap, const struct enabled_probe *probe,
		     const struct binding *binding)
{
	struct slot_account *account = account_of(tap->plan, probe);
	uint64_t spare = 0;

	if (!account)
		return 0;
	account->is_planned = true;
	account->fetched |= site_is_sampled(tap->site) ? UINT64_MAX : 0;
	for (unsigned slot = 0; slot < PROVIDER_SLOTS; slot++) {
		const struct fetch *source = binding->sources[slot];
		uint64_t bit = UINT64_C(1) << slot;

		if (!source)
			continue;

		const struct event_field *field = field_of(tap, source);

		if (!field || field->storage == FIELD_SCALAR || source->op == FETCH_ELEMENT)
			account->fetched |= bit;
		if (field || source->op == FETCH_CONSTANT ||
		    (slot < SPARE_REGISTERS && is_register(tap, source)))
			spare |= bit;
		else if (!(binding->always & bit))
			account->withheld |= bit;
	}
	return spare;
}
