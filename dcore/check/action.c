/* action.c - the checks on actions and subroutines that a prototype cannot express. */
#include <string.h>

#include "dcore/check/call.h"
#include "dcore/format/datum.h"
#include "dcore/format/format.h"

enum {
	MAX_FRAMES = 1024,
	MAX_TRACEMEM_BYTES = 1 << 20,
};

/* The choice was made when the first argument was checked. */
struct ir *finish_argdefault(UNUSED struct checker *checker, struct call *call)
{
	return call->arguments[0];
}

struct ir *finish_hasprobe(struct checker *checker, struct call *call)
{
	const struct ir *text = call->arguments[0];
	struct probe_description parts = { .loc = text->loc };

	if (text->kind != IR_STRING ||
	    !probe_description_split(&parts, arena_strdup(checker->arena, text->string), PART_NAME))
		return reject(checker, text->loc, "D_PROTO_ARG",
			      "hasprobe() takes a probe description, as a string constant");
	return new_integer(checker, INT_TYPE, has_probe(checker, &parts), call->ast->loc);
}

struct ir *finish_refusal(struct checker *checker, struct call *call)
{
	const struct ir *reason = call->arguments[0];

	return reject(checker, call->ast->loc, "D_UNSUPPORTED", "%s",
		      reason->kind == IR_STRING ? reason->string : "this value cannot be known");
}

struct ir *finish_constant_index(struct checker *checker, struct call *call)
{
	struct ir *index = call->arguments[0];

	if (!is_constant(index))
		return reject(checker, index->loc, "D_PROTO_ARG",
			      "the index must be an integer constant");
	return index;
}

struct ir *finish_inet_ntoa6(struct checker *checker, struct call *call)
{
	int64_t flag;

	if (call->count > 1 &&
	    constant_argument(checker, call, 1, "D_PROTO_ARG", "flag", &flag) < 0)
		return NULL;
	return new_call(checker, call);
}

struct ir *finish_trace(struct checker *checker, struct call *call)
{
	const struct ir *value = call->arguments[0];

	if (value->kind == IR_AGGREGATION)
		return reject(checker, value->loc, "D_TRACE_DYN",
			      "trace() cannot show an aggregation; use printa()");
	if (!value->type->size)
		return reject(checker, value->loc, "D_TRACE_VOID", "trace() needs a value, not %s",
			      describe(checker, value));
	return new_call(checker, call);
}

struct ir *finish_print(struct checker *checker, struct call *call)
{
	struct ir *value = call->arguments[0];
	const struct type *shown = value->type;

	if (shown->kind == TYPE_VOID || (is_constant(value) && is_integer(value)))
		return reject(checker, value->loc, "D_PROTO_ARG",
			      "print() needs data to show, or a pointer to it");
	if (shown->kind != TYPE_POINTER)
		return new_call(checker, call);
	shown = complete_type(checker, shown->target, value->loc, "D_PRINT_SIZE");
	if (!shown)
		return NULL;
	if (!shown->size)
		return reject(checker, value->loc, "D_PRINT_SIZE", "%s has no size",
			      spell(checker, shown));
	call->arguments[0] = new_narrowing(checker, pointer_to(checker, shown), value);
	call->arguments[0]->text = value->text;
	return new_call(checker, call);
}

struct ir *finish_tracemem(struct checker *checker, struct call *call)
{
	struct ir *address = decay(checker, call->arguments[0]);
	int64_t size;

	if (!type_is_scalar(address->type))
		return reject(checker, address->loc, "D_TRACEMEM_ADDR",
			      "tracemem() needs an address, not %s", describe(checker, address));
	if (constant_argument(checker, call, 1, "D_TRACEMEM_SIZE", "size", &size) < 0)
		return NULL;
	if (size < 1 || size > MAX_TRACEMEM_BYTES)
		return reject(checker, call->arguments[1]->loc, "D_TRACEMEM_SIZE",
			      "tracemem() shows from 1 to %d bytes", MAX_TRACEMEM_BYTES);
	address = new_narrowing(
		checker, in_space_of(checker, pointer_to(checker, &type_void), address), address);
	address->text = call->arguments[0]->text;
	call->arguments[0] = address;
	return new_call(checker, call);
}

static const char *take_format(struct checker *checker, struct call *call)
{
	const struct ir *format = *call->arguments++;

	call->count--;
	if (format->kind != IR_STRING)
		return reject(checker, format->loc, "D_PRINTF_ARG_FMT",
			      "the format of %s() must be a string constant", call->ast->text);
	return format->string;
}

struct ir *finish_formatted(struct checker *checker, struct call *call)
{
	struct loc loc = call->arguments[0]->loc;
	const char *text = take_format(checker, call);

	if (!text)
		return NULL;
	if (call->function->id == ACTION_FREOPEN && !strcmp(text, "."))
		return reject(checker, loc, "D_FREOPEN_INVALID",
			      "freopen() cannot write to \".\"; \"\" restores the first output");

	const struct format *format =
		format_for_values(checker->arena, call->ast->text, text, loc, call->arguments,
				  call->count, checker->diag);
	struct ir *action = format ? new_call(checker, call) : NULL;

	if (action)
		action->format = format;
	return action;
}

static struct ir *finish_later(struct checker *checker, struct call *call, const char *format)
{
	struct ir *action = new_call(checker, call);

	vec_push(&checker->unfinished_actions,
		 (struct unfinished_action){ action, format, call->function->undefined_tag,
					     checker->clause.dead_arms > 0 });
	return action;
}

struct ir *finish_aggregation_action(struct checker *checker, struct call *call)
{
	return finish_later(checker, call, NULL);
}

struct ir *finish_printa(struct checker *checker, struct call *call)
{
	const char *format = NULL;

	if (call->arguments[0]->type->kind == TYPE_STRING) {
		format = take_format(checker, call);
		if (!format)
			return NULL;
	}
	if (!call->count)
		return reject(checker, call->ast->loc, "D_PRINTA_PROTO",
			      "printa() needs an aggregation after its format");
	for (size_t i = 0; i < call->count; i++)
		if (call->arguments[i]->kind != IR_AGGREGATION)
			return reject(checker, call->arguments[i]->loc, "D_PRINTA_AGGARG",
				      "printa() prints aggregations, not %s",
				      describe(checker, call->arguments[i]));
	return finish_later(checker, call, format);
}

static const struct type *keep_type(struct checker *checker, struct type type)
{
	type.size = call_stack_size(1); /* enough for a zeroed one; the VM sizes the rest */
	type.alignment = 8;
	return arena_copy(checker->arena, &type, sizeof(type));
}

/* ustack()'s second argument is room for a helper's strings. There are no helpers to fill it. */
struct ir *finish_stack(struct checker *checker, struct call *call)
{
	enum type_kind kind = call->function->id;
	const char *tag = kind == TYPE_STACK ? "D_STACK_SIZE" : "D_USTACK_FRAMES";
	int64_t frames = 0, room = 0;

	if (call->count > 0 && constant_argument(checker, call, 0, tag, "depth", &frames) < 0)
		return NULL;
	if (call->count > 0 && (frames < 1 || frames > MAX_FRAMES))
		return reject(checker, call->arguments[0]->loc, tag,
			      "%s() takes a depth from 1 to %d", call->ast->text, MAX_FRAMES);
	if (call->count > 1 &&
	    constant_argument(checker, call, 1, "D_USTACK_STRSIZE", "string size", &room) < 0)
		return NULL;
	if (room < 0)
		return reject(checker, call->arguments[1]->loc, "D_USTACK_STRSIZE",
			      "the string size of %s() cannot be negative", call->ast->text);

	struct type type = { .kind = kind,
			     .name = kind == TYPE_STACK ? "stack" : "ustack",
			     .is_user = kind == TYPE_USTACK,
			     .length = frames };

	return new_ir(checker, IR_STACK, keep_type(checker, type), call->ast->loc, NULL, 0);
}

const struct type *symbol_type(struct checker *checker, const char *function, bool is_user,
			       enum symbol_style style)
{
	struct type type = { .kind = TYPE_SYMBOL,
			     .name = arena_printf(checker->arena, "a symbol from %s()", function),
			     .is_user = is_user,
			     .symbol_style = style };

	return keep_type(checker, type);
}

struct ir *finish_symbol(struct checker *checker, struct call *call)
{
	const struct type *type =
		symbol_type(checker, call->ast->text, call->function->id >= IN_PROCESS,
			    call->function->id % IN_PROCESS);

	return new_ir(checker, IR_SYMBOL, type, call->ast->loc, call->arguments, 1);
}
