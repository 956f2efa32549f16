/*
 * computed.c - members of the Solaris kernel's structures, such as curthread->t_procp, which Linux
 * lacks and solaris.d computes.
 *
 * A pointer to a struct whose tag starts with __handle_ is not an address: `p->m` expands to member
 * m of the library's translator from p's type. Unlike the result of xlate, such a pointer can be
 * kept in a variable. It has 64 bits whatever the kernel's pointers have.
 *
 * A translation from a number to such a pointer, as curcpu is, can be kept too. The handle is then
 * the number in the upper half of a word that no address equals, so that a cast or an index faults.
 */
#include "dcore/base/text.h"
#include "dcore/check/node.h"

/* cpuinfo.d has it too. */
#define NUMBERED_HANDLE_BASE INT64_C(0x7000000000000000)

bool is_handle_type(const struct type *type)
{
	const char *name = type_unaliased(type)->name;

	return name && text_starts_with(name, "struct __handle_");
}

bool is_handle(const struct ir *record)
{
	return record->kind == IR_LOAD && is_handle_type(record->type);
}

struct ir *translate_handle(struct checker *checker, struct ir *record)
{
	const struct type *pointer = pointer_to(checker, record->type);

	return translate(checker, record->type,
			 new_narrowing(checker, pointer, record->operands[0]), record->loc);
}

struct ir *numbered_handle(struct checker *checker, struct ir *value)
{
	const struct translation *translation = value ? node_of(value)->translation : NULL;

	if (!translation || value->type->kind != TYPE_POINTER ||
	    !is_handle_type(value->type->target) || !is_integer(translation->input) ||
	    translation->translator->scope != &checker->library)
		return value;

	struct ir *number = new_narrowing(checker, LONG_TYPE, translation->input);

	number = new_binary(checker, OP_MULTIPLY, LONG_TYPE, value->loc, number,
			    new_integer(checker, LONG_TYPE, INT64_C(1) << 32, value->loc));
	number = new_binary(checker, OP_ADD, LONG_TYPE, value->loc, number,
			    new_integer(checker, LONG_TYPE, NUMBERED_HANDLE_BASE, value->loc));
	return new_after(checker, translation->setup, new_narrowing(checker, value->type, number));
}

struct ir *thread_with_member(struct checker *checker, struct ir *value, const char *name)
{
	const struct ir *source = value->kind == IR_CONVERT ? value->operands[0] : value;
	struct member member;

	if (source->kind != IR_FACT || source->fact != FACT_CURTHREAD)
		return value;

	const struct type *thread = library_type(checker, "kthread_t *");

	if (!thread || !find_member(thread->target, name, &member))
		return thread ? value : NULL;

	struct ir *tid = new_fact(checker, FACT_TID, value->loc, NULL);

	return tid ? translate(checker, thread, tid, value->loc) : NULL;
}
