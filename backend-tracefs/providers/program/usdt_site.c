#include "backend-tracefs/providers/program/usdt_site.h"

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/user/operand.h"
#include "dcore/base/text.h"

/* How much of an array is copied, where the kernel cannot add an index to its address. */
enum {
	ARRAY_START = 512
};

struct note_argument {
	unsigned size;
	bool is_signed;
	const char *text;
	struct operand operand;
	bool is_in_array_start;
};

struct note_arguments {
	struct note_argument items[MOST_NOTE_ARGUMENTS];
	size_t count;
};

/* An argument that a plain fetch does not settle. */
struct special_argument {
	unsigned slot, size, low_bit;
	bool is_signed;
	const struct memory_capture *memory; /* NULL for a part of a register */
	const struct tap *companion;	     /* if that is who reads it */
	const struct capture *index;	     /* if `memory` is the start of an array */
	unsigned scale;
};

struct planned_site {
	struct extractor *extractor;
	struct special_argument specials[MOST_NOTE_ARGUMENTS];
	size_t special_count;
};

/* An Arm operand has blanks between its brackets. */
static char *next_word(char **rest)
{
	char *word = *rest + strspn(*rest, " "), *end = word + strcspn(word, " [");

	if (*end == '[')
		end = strchrnul(strchrnul(end, ']'), ' ');
	*rest = end + (*end != '\0');
	*end = '\0';
	return *word ? word : NULL;
}

/* "-4@%eax 8f@8(%rbx)". The oldest notes give no sizes. */
static struct note_arguments split_arguments(struct arena *arena, const char *text)
{
	char *rest = arena_strdup(arena, text), *word;
	struct note_arguments arguments = { .count = 0 };

	while (arguments.count < MOST_NOTE_ARGUMENTS && (word = next_word(&rest))) {
		char *end;
		long size = strtol(word, &end, 10);

		end += *end == 'f';
		arguments.items[arguments.count++] =
			*end == '@' ? (struct note_argument){ size < 0 ? -(unsigned)size
								       : (unsigned)size,
							      size < 0, .text = end + 1 }
				    : (struct note_argument){ sizeof(int64_t), true, .text = word };
	}
	return arguments;
}

static bool has_integer_size(const struct note_argument *argument)
{
	return argument->size <= sizeof(int64_t) && __builtin_popcount(argument->size) == 1;
}

struct signature usdt_site_signature(struct arena *arena, const struct probe_note *note)
{
	struct note_arguments parsed = split_arguments(arena, note->arguments);
	struct probe_argument *arguments = arena_array(arena, struct probe_argument, parsed.count);

	for (size_t i = 0; i < parsed.count; i++) {
		const struct note_argument *argument = &parsed.items[i];

		arguments[i] = (struct probe_argument){
			.slot = i,
			.type_name =
				arena_printf(arena, "%sint%u_t", argument->is_signed ? "" : "u",
					     has_integer_size(argument) ? 8 * argument->size : 64),
		};
	}
	return (struct signature){ arguments, .count = parsed.count };
}

static int refuse(const struct enabled_probe *probe, size_t slot, const char *text,
		  const char *reason, struct diag *diag)
{
	STRBUF(operand);

	text_escape(&operand, text, strlen(text));
	return diag_error(diag, probe_loc(probe), NULL,
			  "arg%zu of this probe is in %s, and %s: build the program with a header "
			  "from 'dtracefs -h', or with -DSTAP_SDT_ARG_CONSTRAINT=nr",
			  slot, strbuf_text(&operand), reason);
}

static struct place place_of(struct arena *arena, const struct operand *operand)
{
	return (struct place){ fetch_keep(arena, &operand->base), operand->offset,
			       .space = SPACE_USER };
}

static const struct fetch *source_of(struct arena *arena, const struct note_argument *argument)
{
	const struct operand *operand = &argument->operand;
	fetch_type type = operand->low_bit ? U64 : INTEGER(argument->size, argument->is_signed);

	if (operand->is_in_memory)
		return fetch_keep(arena, AS(LOAD(&operand->base, operand->offset), type));
	if (operand->base.op == FETCH_CONSTANT)
		return fetch_keep(arena,
				  CONSTANT(scalar_narrow(operand->base.number, argument->size,
							 argument->is_signed)));
	return fetch_keep(arena, AS(&operand->base, type));
}

static int plan_sum(struct tap *tap, const struct operand *operand, struct place *place,
		    struct loc loc, struct diag *diag)
{
	struct tap *companion = plan_own_companion(tap, loc, diag);

	if (!companion)
		return -1;

	struct carry sum = { companion->site, companion_relay(tap, &operand->base),
			     .scale = operand->scale };

	sum.index = companion_relay(tap, &operand->index);
	*place = (struct place){ fetch_keep(&tap->plan->arena, CARRIED_POINTER), operand->offset,
				 SPACE_USER, .carry = tap_carry(companion, sum) };
	return 0;
}

struct element_need {
	const struct enabled_probe *probe;
	unsigned slot;
};

static const char *sum_obstacle(struct plan *plan, UNUSED const void *need)
{
	if (plan->extends)
		return "it needs a kprobe, which cannot be added to a run that has begun";
	return system_lacks(plan->system, FEATURE_HIST_ARITHMETIC)
		       ?: system_lacks(plan->system, FEATURE_EPROBE)
		       ?: system_lacks(plan->system, FEATURE_KPROBE);
}

static const char *array_start_obstacle(struct plan *plan, const void *opaque)
{
	const struct element_need *need = opaque;

	vec_each(enabling, &need->probe->enablings)
		vec_each(read, &plan_needs(plan, enabling->clause)->reads)
			if (origin_start(&(*read)->address)->kind == ORIGIN_ARGUMENT &&
			    origin_start(&(*read)->address)->slot == need->slot)
				return "it gives no memory behind the element";
	return NULL;
}

enum {
	BY_SUM,
	BY_ARRAY_START
};

static const struct route element_routes[] = {
	[BY_SUM] = { "a hist that adds the index", sum_obstacle },
	[BY_ARRAY_START] = { "a copy of the array's start", array_start_obstacle },
};

/* With no route, the sum's tap says why. */
static bool takes_array_start(struct plan *plan, const struct enabled_probe *probe, unsigned slot)
{
	static const struct route_list choices = { "an indexed argument of a static probe",
						   element_routes, COUNT_OF(element_routes) };

	return route_choose(plan, &choices, &(struct element_need){ probe, slot }) ==
	       BY_ARRAY_START;
}

/* Leaves out the arguments that no clause reads. */
static struct tap *bind_arguments(struct plan *plan, const struct enabled_probe *probe,
				  const struct probe_note *note, struct note_arguments *arguments,
				  struct binding *binding, struct diag *diag)
{
	const struct module *module = &program_probe_of(probe->probe)->module;
	struct tap *tap = plan_program_tap(plan, module, note->address, note->semaphore,
					   probe_loc(probe), diag);

	if (!tap)
		return NULL;

	struct place *by_companion = arena_array(&plan->arena, struct place, PROVIDER_SLOTS);

	*arguments = split_arguments(&plan->arena, note->arguments);
	*binding = (struct binding){ tap->site, .by_companion = by_companion };
	for (size_t i = 0; i < arguments->count && !diag_failed(diag); i++) {
		struct note_argument *argument = &arguments->items[i];

		if (!probe_takes_slots(plan, probe, UINT64_C(1) << i))
			continue;

		if (!has_integer_size(argument)) {
			diag_error(diag, probe_loc(probe), NULL,
				   "arg%zu of this probe has %u bytes, and no integer has its "
				   "size; the other arguments can be read",
				   i, argument->size);
			break;
		}

		const char *obstacle = operand_parse(&argument->operand, argument->text,
						     module->object, note->address);

		if (!obstacle && argument->size > object_word_size(module->object) &&
		    !argument->operand.is_in_memory && argument->operand.base.op != FETCH_CONSTANT)
			obstacle = "the note names only one of its two registers";
		if (obstacle)
			refuse(probe, i, argument->text, obstacle, diag);
		else if (!argument->operand.scale)
			binding->sources[i] = source_of(&plan->arena, argument);
		else if (takes_array_start(plan, probe, i))
			argument->is_in_array_start = true;
		else
			plan_sum(tap, &argument->operand, &by_companion[i], probe_loc(probe), diag);
	}
	return diag_failed(diag) ? NULL : tap;
}

int usdt_site_bind(struct plan *plan, const struct enabled_probe *probe,
		   const struct probe_note *note, struct binding *binding, struct diag *diag)
{
	struct note_arguments arguments;

	return bind_arguments(plan, probe, note, &arguments, binding, diag) ? 0 : -1;
}

static bool settle(const struct special_argument *special, const struct hit *hit, int64_t *slot)
{
	unsigned spare = 64 - 8 * special->size;
	uint64_t bits = (uint64_t)*slot >> special->low_bit;
	struct snapshot snapshot;

	if (special->companion)
		hit = companion_hit(special->companion, hit);
	if (special->memory) {
		uint64_t start = special->index
					 ? (uint64_t)hit_value(hit, special->index) * special->scale
					 : 0;

		if (!hit || !hit_snapshot(hit, special->memory, &snapshot) ||
		    snapshot.size < special->size || start > snapshot.size - special->size)
			return false;
		memcpy(&bits, snapshot.bytes + start, special->size);
	}
	bits <<= spare;
	*slot = special->is_signed ? (int64_t)bits >> spare : (int64_t)(bits >> spare);
	return true;
}

static void fire(void *context, const struct hit *hit)
{
	const struct planned_site *site = context;

	struct firing *firing = extractor_firing(site->extractor, hit);

	for (size_t i = 0; i < site->special_count; i++) {
		if (!settle(&site->specials[i], hit, &firing->slots[site->specials[i].slot])) {
			run_count_drops(
				hit->run,
				site->specials[i].index
					? "an argument of a static probe lay too far into its "
					  "array for this kernel, or could not be read"
					: "an argument of a static probe lay in memory that "
					  "could not be read",
				1);
			return;
		}
	}
	run_fire(hit->run, firing);
}

/* The program never loads an argument that is in memory, so its address may be a bad one. */
static void plan_special(struct planned_site *site, unsigned slot,
			 const struct note_argument *argument, struct place by_companion)
{
	const struct operand *operand = &argument->operand;
	struct special_argument special = { slot, argument->size, operand->low_bit,
					    .is_signed = argument->is_signed };
	struct tap *tap = extractor_tap(site->extractor);

	if (by_companion.carry) {
		special.companion = tap->own_companion;
		special.memory = tap_read(tap->own_companion, by_companion, argument->size, false);
	} else if (argument->is_in_array_start) {
		special.index = tap_fetch(tap, &operand->index);
		special.scale = operand->scale;
		special.memory =
			tap_read(tap, place_of(&tap->plan->arena, operand), ARRAY_START, false);
	} else if (operand->is_in_memory && !operand->is_surely_readable) {
		special.memory =
			tap_read(tap, place_of(&tap->plan->arena, operand), argument->size, false);
	}
	if (special.memory || special.low_bit)
		site->specials[site->special_count++] = special;
}

int usdt_site_plan(struct plan *plan, const struct enabled_probe *probe,
		   const struct probe_note *note, struct diag *diag)
{
	struct planned_site *site = arena_new(&plan->arena, struct planned_site);
	struct note_arguments arguments;
	struct binding binding;
	struct tap *tap = bind_arguments(plan, probe, note, &arguments, &binding, diag);

	site->extractor = tap ? extractor_plan(plan, probe, &binding, diag) : NULL;
	if (!site->extractor)
		return -1;
	for (size_t i = 0; i < arguments.count; i++)
		plan_special(site, i, &arguments.items[i], binding.by_companion[i]);
	tap_listen(tap, (struct listener){ fire, .context = site });
	return 0;
}
