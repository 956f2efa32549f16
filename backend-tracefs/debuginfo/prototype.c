#include "backend-tracefs/debuginfo/prototype.h"

#include <string.h>

#include "backend-tracefs/debuginfo/abi.h"
#include "backend-tracefs/debuginfo/types.h"
#include "dcore/base/text.h"

#define OPTIMIZED_OUT "the compiler has optimized it out"

struct parameter {
	Dwarf_Die declared;
	struct value_location by_abi;
	struct stated_location stated;
};

struct function {
	struct debug_info *info;
	const struct convention *convention;
	Dwarf_Die die;
	uint64_t address;
	bool is_gcc; /* or else the rules are LLVM's */
	bool is_optimized;
	bool keeps_abi;
	struct parameter parameters[MOST_TYPED_PARAMETERS];
	size_t count;
};

/* Code that is also inlined or copied refers to one entry for the function as it was written. */
static Dwarf_Die origin_of(Dwarf_Die die)
{
	for (int i = 0; i < DEEPEST_TYPE && dwarf_hasattr(&die, DW_AT_abstract_origin); i++)
		entry_follow(&die, DW_AT_abstract_origin, &die);
	return die;
}

static bool find_instance(Dwarf_Die *parent, const Dwarf_Die *declared, bool is_in_pack,
			  Dwarf_Die *found)
{
	Dwarf_Die child;

	each_child(child, parent) {
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !is_in_pack &&
		    find_instance(&child, declared, true, found))
			return true;
		if (origin_of(child).addr == declared->addr) {
			*found = child;
			return true;
		}
	}
	return false;
}

/* Of gcc's several kinds of one constructor, only some have the parameters that it adds. */
static void add_parameters(struct function *function, Dwarf_Die *parent, bool is_in_pack)
{
	Dwarf_Die declared, own;

	each_child(declared, parent) {
		if (dwarf_tag(&declared) == DW_TAG_GNU_formal_parameter_pack && !is_in_pack)
			add_parameters(function, &declared, true);
		if (dwarf_tag(&declared) != DW_TAG_formal_parameter ||
		    function->count == MOST_TYPED_PARAMETERS)
			continue;

		struct parameter parameter = { .declared = declared };

		if (find_instance(&function->die, &declared, false, &own))
			parameter.stated = location_at_entry(function->convention, &function->die,
							     &own, function->address);
		else if (function->count && dwarf_hasattr(&declared, DW_AT_artificial))
			continue;
		function->parameters[function->count++] = parameter;
	}
}

/* gcc names its flags, and the last of a kind counts. */
static bool tracks_variables(const char *producer)
{
	const char *level = NULL;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level && *level != '0' && !strstr(producer, "-fno-var-tracking ") &&
	       !text_ends_with(producer, "-fno-var-tracking");
}

static bool is_c_or_cpp(int language)
{
	enum {
		CPP_17 = 0x2a,
		CPP_20,
		C_17
	};

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14 || (language >= CPP_17 && language <= C_17);
}

/*
 * gcc renames a function whose parameters it changes, though on i386 it moves those of a static one
 * to registers. LLVM changes those of any local function, and marks optimized code by its calls.
 */
static void judge_compiler(struct function *function, Dwarf_Die *unit, bool is_copy)
{
	struct object *object = function->info->object;
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
	bool is_free = object_is_local(object, function->address);
	Dwarf_Half version = 0;

	dwarf_cu_info(unit->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	function->is_gcc = text_starts_with(producer, "GNU ");
	function->is_optimized =
		function->is_gcc ? tracks_variables(producer)
				 : dwarf_hasattr(&function->die, DW_AT_call_all_calls) ||
					   dwarf_hasattr(&function->die, DW_AT_GNU_all_call_sites);
	for (size_t i = 0; i < function->count; i++)
		function->is_optimized |= function->parameters[i].stated.is_listed;
	if (function->is_gcc)
		is_free &= object->code->hides_local_arguments &&
			   (function->is_optimized || strstr(producer, "-fno-var-tracking"));
	else
		is_free &= function->is_optimized || version < 4 || !strstr(producer, "clang");
	function->keeps_abi = is_c_or_cpp(dwarf_srclang(unit)) && !is_copy && !is_free &&
			      entry_number(&function->die, DW_AT_calling_convention,
					   DW_CC_normal) == DW_CC_normal;
}

/*
 * Whether what DWARF says holds before the prologue. LLVM counts its places on the stack from after
 * that, and does not tell a constant that was passed from one that is assigned at once.
 */
static bool is_stated(const struct function *function, const struct parameter *parameter)
{
	switch (parameter->stated.at.kind) {
	case LOCATION_REGISTERS:
	case LOCATION_BEHIND:
		return function->is_optimized;
	case LOCATION_CONSTANT:
	case LOCATION_ADDRESS:
		return function->is_gcc && function->is_optimized;
	case LOCATION_STACK:
		/* Under ms_abi, a function stores its registers in its caller's frame. */
		return function->is_gcc && (parameter->stated.is_listed ||
					    parameter->by_abi.kind != LOCATION_REGISTERS);
	default:
		return false;
	}
}

/* LLVM may name another parameter's register: see has_registers_in_order(). */
static bool is_elsewhere(const struct function *function, const struct parameter *parameter)
{
	const struct value_location *stated = &parameter->stated.at;

	if (parameter->by_abi.kind == LOCATION_UNKNOWN ||
	    location_equal(stated, &parameter->by_abi))
		return false;
	return stated->kind == LOCATION_STACK ||
	       (stated->kind == LOCATION_REGISTERS && function->is_optimized &&
		(function->is_gcc || parameter->by_abi.kind == LOCATION_STACK));
}

/* Attributes such as regparm and ms_abi leave no mark in DWARF but the places themselves. */
static bool contradicts_abi(struct function *function)
{
	bool is_confirmed = false, is_doubted = false;

	for (size_t i = 0; i < function->count; i++) {
		struct parameter *parameter = &function->parameters[i];
		const struct value_location *stated = &parameter->stated.at;
		bool is_scalar =
			type_is_scalar(debug_info_type_of(function->info, &parameter->declared));

		if (is_elsewhere(function, parameter))
			return true;
		is_confirmed |= is_scalar && stated->kind == LOCATION_STACK;
		is_doubted |= stated->kind == LOCATION_FRAME ? stated->number < 0 : !i && is_scalar;
	}
	/* On i386, one that is not known to be in the caller's frame may have come in a register.
	 */
	return !function->convention->integer_count && is_doubted && !is_confirmed;
}

/* LLVM's list has only the outcome of a first statement such as x = y, which needs no code. */
static bool has_registers_in_order(const struct function *function)
{
	int last = -1;

	for (size_t i = 0; i < function->count; i++) {
		const struct value_location *stated = &function->parameters[i].stated.at;

		for (unsigned k = 0; k < stated->count; last = stated->registers[k++])
			if (stated->registers[k] <= last)
				return false;
	}
	return true;
}

/* LLVM's callers pass nothing in place of what a function does not use. */
static bool is_surely_passed(const struct function *function, const struct parameter *parameter)
{
	const struct value_location *place = &parameter->by_abi;
	enum location_kind stated = parameter->stated.at.kind;
	uint32_t registers = 0;

	if (function->is_gcc || !function->is_optimized || stated == LOCATION_FRAME ||
	    stated == LOCATION_STACK)
		return true;
	for (unsigned i = 0; i < place->count; i++)
		registers |= 1U << place->registers[i];
	return registers && parameter->stated.mentioned == registers;
}

static const char *locate(const struct function *function, const struct parameter *parameter,
			  struct value_location *location)
{
	*location = parameter->by_abi;
	if (function->keeps_abi && location->kind != LOCATION_UNKNOWN)
		return is_surely_passed(function, parameter) ? NULL : OPTIMIZED_OUT;
	*location = parameter->stated.at;
	if (is_stated(function, parameter) &&
	    (function->is_gcc || has_registers_in_order(function)))
		return NULL;
	if (location->kind == LOCATION_UNKNOWN && function->is_optimized &&
	    !parameter->stated.is_listed)
		return OPTIMIZED_OUT;
	return function->keeps_abi
		       ? "it is not in a general register, or follows an argument whose passing is "
			 "not known"
		       : "the function need not keep to the ABI, and its DWARF gives no place that "
			 "holds at its entry";
}

static const char *type_obstacle(const struct type *type)
{
	if (type->kind == TYPE_FLOAT)
		return "D has no floating-point values";
	if (!type_is_scalar(type) && !(type_is_record(type) && type->size))
		return "D has no such type";
	return NULL;
}

static const char *fit_obstacle(const struct function *function, const struct passed_value *value)
{
	uint64_t room = (uint64_t)value->at.count * function->convention->code->word_size;

	switch (value->at.kind) {
	case LOCATION_REGISTERS:
		return value->type->size > room ? "only a part of it is passed" : NULL;
	case LOCATION_BEHIND:
		return type_is_record(value->type) ? NULL : "only its address is passed";
	case LOCATION_STACK:
		return value->at.number < INT32_MAX / 2 ? NULL : "it lies too far up the stack";
	default:
		return type_is_scalar(value->type) ? NULL : OPTIMIZED_OUT;
	}
}

static struct passed_value describe_parameter(const struct function *function,
					      struct parameter *parameter)
{
	struct passed_value value = { dwarf_diename(&parameter->declared),
				      .type = debug_info_type_of(function->info,
								 &parameter->declared) };

	value.refusal = type_obstacle(value.type) ?: locate(function, parameter, &value.at)
					     ?: fit_obstacle(function, &value);
	return value;
}

/* `may_lack_result` if the compiler sees every caller, and none need use it. */
static struct passed_value describe_result(struct function *function, struct value_location place,
					   bool may_lack_result)
{
	struct passed_value value = { .type = debug_info_type_of(function->info, &function->die),
				      .at = place };

	value.refusal = type_obstacle(value.type);
	if (value.refusal)
		return value;
	if (may_lack_result)
		value.refusal = "the function need not keep to the ABI, and DWARF does not say "
				"whether it still has a result";
	else if (place.kind == LOCATION_UNKNOWN ||
		 (type_is_record(value.type) && !function->keeps_abi))
		value.refusal = "it is not known to be in general registers";
	return value;
}

const char *prototype_find(struct debug_info *info, uint64_t address, bool is_copy,
			   struct prototype *prototype)
{
	struct function function = { info, convention_of(info->object->code), .address = address };
	const char *absence = debug_info_function(info, address, &function.die);
	Dwarf_Die unit;

	if (absence)
		return absence;
	if (!dwarf_diecu(&function.die, &unit, NULL, NULL) ||
	    !(is_c_or_cpp(dwarf_srclang(&unit)) || dwarf_srclang(&unit) == DW_LANG_Rust))
		return "it is not written in C, C++ or Rust";

	Dwarf_Die origin = origin_of(function.die);
	struct abi_call call = abi_begin(info, &origin);

	add_parameters(&function, &origin, false);
	for (size_t i = 0; i < function.count; i++)
		function.parameters[i].by_abi = abi_next(&call, &function.parameters[i].declared);
	judge_compiler(&function, &unit, is_copy);

	bool may_lack_result = function.is_gcc ? is_copy : !function.keeps_abi;

	function.keeps_abi &= !contradicts_abi(&function);
	prototype->count = function.count;
	for (size_t i = 0; i < function.count; i++)
		prototype->parameters[i] = describe_parameter(&function, &function.parameters[i]);
	prototype->result = describe_result(&function, call.result, may_lack_result);
	return NULL;
}
