#include "backend-tracefs/providers/program/pid_types.h"

#include "backend-tracefs/debuginfo/prototype.h"
#include "backend-tracefs/providers/program/program_names.h"

enum {
	TYPED_SLOTS = 2 * MOST_TYPED_PARAMETERS
};

_Static_assert(CALL_ARGUMENTS + TYPED_SLOTS <= PROVIDER_SLOTS, "each parameter may take two slots");

struct pid_types {
	struct signature signature;
	const struct fetch *sources[TYPED_SLOTS];
	size_t source_count;
};

struct builder {
	struct arena *arena;
	const struct pid_probe *probe;
	const struct convention *convention;
	struct pid_types *types;
};

static void add_source(const struct builder *builder, const struct fetch *fetch)
{
	builder->types->sources[builder->types->source_count++] = fetch_keep(builder->arena, fetch);
}

static void add_register(const struct builder *builder, const char *name)
{
	add_source(builder,
		   AS(REGISTER(name), INTEGER(builder->convention->code->word_size, false)));
}

static void add_registers(const struct builder *builder, const struct value_location *at)
{
	for (unsigned i = 0; i < at->count; i++)
		add_register(builder,
			     builder->probe->kind == AT_RETURN
				     ? builder->convention->results[at->registers[i]]
				     : builder->convention->registers[at->registers[i]].name);
}

static struct probe_argument place_argument(const struct builder *builder,
					    const struct passed_value *value)
{
	const struct instruction_set *code = builder->convention->code;
	struct probe_argument argument = { value->name,
					   CALL_ARGUMENTS + builder->types->source_count,
					   value->type, .refusal = value->refusal };
	bool is_record = type_is_record(value->type);
	int64_t number = value->at.number;

	if (value->refusal)
		return argument;
	switch (value->at.kind) {
	case LOCATION_STACK:
		number += code->call_size;
		argument.offset = is_record ? number : 0;
		if (is_record)
			add_register(builder, "sp");
		else
			add_source(builder, AS(LOAD(REGISTER("sp"), number),
					       INTEGER(value->type->size, false)));
		break;
	case LOCATION_CONSTANT:
		add_source(builder, CONSTANT(number));
		break;
	case LOCATION_ADDRESS:
		argument.offset = (int64_t)((uint64_t)number - builder->probe->address);
		add_register(builder, builder->convention->program_counter);
		break;
	default:
		argument.is_in_slots = is_record && value->at.kind == LOCATION_REGISTERS;
		argument.is_pair = value->at.count == 2 && code->word_size == sizeof(uint32_t);
		add_registers(builder, &value->at);
	}
	return argument;
}

/* As in illumos, a return's args[0] is the offset of the instruction, and args[1] the result. */
static void build_signature(const struct builder *builder, const struct prototype *prototype)
{
	struct probe_argument *arguments =
		arena_array(builder->arena, struct probe_argument, prototype->count + 2);
	size_t count = 0;

	if (builder->probe->kind == AT_RETURN) {
		arguments[count++] = (struct probe_argument){ .type = type_integer(4, true) };
		if (prototype->result.type->kind != TYPE_VOID)
			arguments[count++] = place_argument(builder, &prototype->result);
	} else {
		for (; count < prototype->count; count++)
			arguments[count] = place_argument(builder, &prototype->parameters[count]);
	}
	builder->types->signature = (struct signature){ arguments, .count = count };
}

const struct signature *pid_signature(struct provider *provider, const struct probe *probe,
				      UNUSED struct diag *diag)
{
	static const struct signature inside = {
		.untyped_reason = "only a function's entry and return have them"
	};
	struct program_provider *own = program_provider_of(provider);
	struct pid_probe *pid = CONTAINER_OF(probe, struct pid_probe, base.probe);

	if (pid->kind == AT_OFFSET)
		return &inside;
	if (pid->types)
		return &pid->types->signature;

	struct object *object = pid->base.module.object;
	struct builder builder = { &own->arena, pid, convention_of(object->code),
				   arena_new(&own->arena, struct pid_types) };
	struct prototype prototype;
	const char *absence =
		prototype_find(program_names_debug_info(own->context->programs, object),
			       pid->body.start, pid->is_in_copy, &prototype);

	if (absence)
		builder.types->signature.untyped_reason =
			arena_printf(&own->arena, "%s; cast arg0, arg1 and so on", absence);
	else
		build_signature(&builder, &prototype);
	pid->types = builder.types;
	return &pid->types->signature;
}

void pid_types_bind(const struct pid_probe *probe, struct binding *binding)
{
	for (size_t i = 0; probe->types && i < probe->types->source_count; i++)
		binding->sources[CALL_ARGUMENTS + i] = probe->types->sources[i];
}
