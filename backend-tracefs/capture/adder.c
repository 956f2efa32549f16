#include "backend-tracefs/capture/adder.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/capture/buffers.h"
#include "backend-tracefs/capture/define.h"

enum {
	FEWEST_ROWS = 128,
	EVERY_CPU = -1,
};

struct adder {
	struct speller speller;
	struct strbuf fetches, condition;
	unsigned holder_count;
};

static void PRINTF_LIKE(2, 3) require(struct adder *adder, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *term = xvasprintf(format, arguments);

	va_end(arguments);
	strbuf_printf(&adder->condition, "%s%s", adder->condition.length ? "&&" : "", term);
}

/*
 * A load through NULL or an error's number leaves old bytes, and a sum of those could be any
 * address. So each pointer on the way is fetched too, and tested.
 */
static void add_operand(struct adder *adder, const char *name, const struct fetch *fetch)
{
	uint64_t first_error =
		scalar_narrow(-NULL_PAGE_SIZE, adder->speller.system->kernel.word_size, false);

	list_fetch(&adder->fetches, &adder->speller, name, fetch);
	for (; fetch; fetch = fetch->from) {
		if (fetch->op != FETCH_LOAD || fetch->from->op == FETCH_CONSTANT)
			continue;

		autofree char *holder = xasprintf("p%u", adder->holder_count++);

		list_fetch(&adder->fetches, &adder->speller, holder, AS_ADDRESS(fetch->from));
		require(adder, "%s>=%d&&%s<%" PRIu64, holder, NULL_PAGE_SIZE, holder, first_error);
	}
}

static void spell_term(struct strbuf *out, const char *factor, int64_t value)
{
	strbuf_printf(out, "%c%s%" PRIu64, value < 0 ? '-' : '+', factor,
		      value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* A probe keeps its CPU, so one row for each will do. */
static void define_adder(struct tap *tap, const struct instance *instance, const char *synthetic,
			 const struct carry *sum, int cpu, const char *filter)
{
	struct plan *plan = tap->plan;
	struct adder adder = { .speller = plan_speller(plan, sum->from) };
	int rows = MAX(plan->system->kernel.cpu_count, FEWEST_ROWS);
	STRBUF(trigger);

	if (filter && !tap->event)
		require(&adder, "(%s)", filter);
	if (cpu != EVERY_CPU)
		require(&adder, "CPU==%d", cpu);
	if (sum->has_bounds)
		require(&adder, "index>=%" PRId64 "&&index<=%" PRId64, sum->low, sum->high);
	add_operand(&adder, "base",
		    sum->pointer->type == LOWER_HALF ? sum->pointer : AS_ADDRESS(sum->pointer));
	add_operand(&adder, "index", sum->index);
	tap_refuse(tap, adder.speller.obstacle);

	const char *name =
		define_event(plan, sum->from, adder.fetches.bytes, tap->event ? filter : NULL);

	strbuf_printf(&trigger, "hist:keys=common_cpu:size=%d:%s=base", rows, name);
	spell_term(&trigger, "index*", sum->scale);
	if (sum->excess)
		spell_term(&trigger, "", sum->excess);
	strbuf_printf(&trigger, ":onmatch(%s.%s).trace(%s,$%s)", plan->group, name, synthetic,
		      name);
	if (adder.condition.length)
		strbuf_printf(&trigger, " if %s", adder.condition.bytes);
	plan_charge_rows(plan, rows);
	plan_trigger(plan, instance, plan->group, name, trigger.bytes, true);
	strbuf_free(&adder.fetches);
	strbuf_free(&adder.condition);
}

void define_adders(struct tap *tap, const struct instance *instance, const struct carry *carry,
		   const char *filter)
{
	int cpu = carry->on_next_cpu ? 0 : EVERY_CPU;

	for (const struct carry *sum = carry; sum; sum = sum->on_next_cpu)
		define_adder(tap, instance, carry->synthetic, sum, cpu++, filter);
}
