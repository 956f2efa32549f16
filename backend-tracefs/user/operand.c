#include "backend-tracefs/user/operand.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The kernel's name, then the assembler's for each width. */
static const char *const registers[][5] = {
	{ "ax", "rax", "eax", "ax", "al" },	  { "bx", "rbx", "ebx", "bx", "bl" },
	{ "cx", "rcx", "ecx", "cx", "cl" },	  { "dx", "rdx", "edx", "dx", "dl" },
	{ "si", "rsi", "esi", "si", "sil" },	  { "di", "rdi", "edi", "di", "dil" },
	{ "bp", "rbp", "ebp", "bp", "bpl" },	  { "sp", "rsp", "esp", "sp", "spl" },
	{ "r8", "r8", "r8d", "r8w", "r8b" },	  { "r9", "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10", "r10d", "r10w", "r10b" }, { "r11", "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12", "r12d", "r12w", "r12b" }, { "r13", "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14", "r14d", "r14w", "r14b" }, { "r15", "r15", "r15d", "r15w", "r15b" },
};

const char *register_fetch_name(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		for (size_t width = 1; width < COUNT_OF(*registers); width++)
			if (strlen(registers[i][width]) == length &&
			    !memcmp(registers[i][width], name, length))
				return registers[i][0];
	return NULL;
}

/* Two static variables can have one name, and then nothing says which is meant. */
static bool find_only_symbol(struct object *object, const char *name, uint64_t *address)
{
	const struct user_symbol *first = object_symbol_named(object, name);

	if (!first)
		return false;
	*address = first->address;
	vec_each(other, &object->symbols)
		if (other->address != first->address && !strcmp(other->name, name))
			return false;
	return true;
}

/* A sum of numbers and symbols, up to a parenthesis or the end. Returns where it stopped, or NULL.
 */
static const char *parse_sum(const char *text, struct object *object, uint64_t *sum)
{
	for (*sum = 0; *text && *text != '(';) {
		bool is_negative = *text == '-';
		const char *start = text + (*text == '-' || *text == '+');
		autofree char *word = xstrndup(start, strcspn(start, "+-("));
		char *end;
		uint64_t term = strtoull(word, &end, 0);

		if (isdigit((unsigned char)*word) ? *end : !find_only_symbol(object, word, &term))
			return NULL;
		*sum += is_negative ? -term : term;
		text = start + strlen(word);
	}
	return text;
}

bool operand_fetch(struct strbuf *fetch, const char *operand, struct object *object,
		   uint64_t address)
{
	const char *name =
		*operand == '%' ? register_fetch_name(operand + 1, strlen(operand + 1)) : NULL;
	uint64_t sum;

	if (name) {
		strbuf_printf(fetch, "%%%s", name);
		return true;
	}

	const char *rest = *operand ? parse_sum(operand + (*operand == '$'), object, &sum) : NULL;

	if (!rest)
		return false;
	if (*operand == '$') {
		strbuf_printf(fetch, "\\%#" PRIx64, sum);
		return !*rest;
	}
	/* The probe's own address finds the object's data, wherever it was loaded. */
	if (!*rest || !strcmp(rest, "(%rip)")) {
		strbuf_printf(fetch, "%+" PRId64 "(%%ip)", (int64_t)(sum - address));
		return true;
	}
	if (rest[1] == '%' && rest[strlen(rest) - 1] == ')')
		name = register_fetch_name(rest + 2, strlen(rest) - 3);
	if (name)
		strbuf_printf(fetch, "%+" PRId64 "(%%%s)", (int64_t)sum, name);
	return name;
}
