#include "backend-tracefs/user/operand.h"

#include <ctype.h>

#include <string.h>

#include "dcore/base/text.h"

#define UNKNOWN_FORM "that is no operand that dtracefs knows"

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

static const char *const arm64_registers[] = { "x0",  "x1",  "x2",  "x3",  "x4",  "x5",	 "x6",
					       "x7",  "x8",  "x9",  "x10", "x11", "x12", "x13",
					       "x14", "x15", "x16", "x17", "x18", "x19", "x20",
					       "x21", "x22", "x23", "x24", "x25", "x26", "x27",
					       "x28", "x29", "x30" };

static const char *register_fetch_name(const char *name, size_t length)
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

/* A sum of numbers and symbols, up to a parenthesis or the end. Returns that place, or NULL. */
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

/* `text` starts at the percent sign. */
static bool name_register(struct fetch *fetch, const char *text, size_t length)
{
	const char *name =
		length && *text == '%' ? register_fetch_name(text + 1, length - 1) : NULL;

	if (name)
		*fetch = *REGISTER(name);
	return name;
}

static const char *parse_register(struct operand *operand, const char *text)
{
	if (strlen(text) == strlen("%ah") && strchr("abcd", text[1]) && text[2] == 'h') {
		operand->base = *REGISTER(register_fetch_name((char[]){ text[1], 'x' }, 2));
		operand->low_bit = 8;
		return NULL;
	}
	if (text_starts_with(text, "%fs:") || text_starts_with(text, "%gs:"))
		return "the kernel cannot fetch a thread-local variable";
	return name_register(&operand->base, text, strlen(text))
		       ? NULL
		       : "the kernel fetches only the general registers";
}

/* "(%rax)", "(%rax,%rdx)", "(%rax,%rdx,4)" or "(,%rdx,4)". */
static bool parse_registers(struct operand *operand, const char *text)
{
	size_t length = strcspn(++text, ",)");

	operand->base = *CONSTANT(0);
	if ((length || *text != ',') && !name_register(&operand->base, text, length))
		return false;
	text += length;
	if (*text == ',') {
		length = strcspn(++text, ",)");
		if (!name_register(&operand->index, text, length))
			return false;
		text += length;
		operand->scale = 1;
	}
	if (*text == ',' && text[1] && strchr("1248", text[1])) {
		operand->scale = text[1] - '0';
		text += 2;
	}
	operand->is_surely_readable =
		!operand->scale && fetch_equal(&operand->base, REGISTER("sp"));
	return !strcmp(text, ")");
}

/* Returns where the name ends, or NULL. */
static const char *name_arm64_register(struct fetch *fetch, const char *text)
{

	char *end;

	if (text_starts_with(text, "sp")) {
		*fetch = *REGISTER("sp");
		return text + strlen("sp");
	}
	if (*text != 'x' || !isdigit((unsigned char)text[1]))
		return NULL;

	unsigned long number = strtoul(text + 1, &end, 10);

	if (number >= COUNT_OF(arm64_registers))
		return NULL;
	*fetch = *REGISTER(arm64_registers[number]);
	return end;
}

/* What follows the base: "]", ", 16]", ", x1]" or ", x1, lsl 3]". */
static bool parse_arm64_offset(struct operand *operand, const char *text)
{
	if (text_starts_with(text, ", x")) {
		text = name_arm64_register(&operand->index, text + strlen(", "));
		operand->scale = 1;
		if (text && text_starts_with(text, ", lsl ")) {
			text += strlen(", lsl ");
			if (*text < '0' || *text > '3')
				return false;
			operand->scale <<= *text++ - '0';
		}
	} else if (text_starts_with(text, ", ")) {
		char *end;

		text += strlen(", ");
		operand->offset = strtoll(text + (*text == '#'), &end, 0);
		text = end;
	}
	operand->is_surely_readable =
		!operand->scale && fetch_equal(&operand->base, REGISTER("sp"));
	return text && !strcmp(text, "]");
}

static bool parse_arm64(struct operand *operand, const char *text)
{
	operand->is_in_memory = *text == '[';

	const char *rest = name_arm64_register(&operand->base, text + operand->is_in_memory);
	char *end;

	if (operand->is_in_memory)
		return rest && parse_arm64_offset(operand, rest);
	if (rest)
		return !*rest;
	operand->base = *CONSTANT(strtoull(text + (*text == '#'), &end, 0));
	return !*end;
}

/* The length of a register's name in the set, which are those of the kernel too; or 0. */
static size_t name_among(struct fetch *fetch, const char *text, const char *const *names)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");

	for (; *names; names++) {
		if (strlen(*names) == length && !memcmp(*names, text, length)) {
			*fetch = *REGISTER(*names);
			return length;
		}
	}
	return 0;
}

static bool parse_number(const char *text, const char *after, int64_t *number)
{
	char *end;

	*number = strtoll(text, &end, 0);
	return end != text && !strcmp(end, after);
}

/* "r3", "#5", "[r3]" or "[fp, #-8]". */
static bool parse_arm(struct operand *operand, const char *text)
{
	static const char *const names[] = { "r0", "r1", "r2",	"r3", "r4", "r5", "r6", "r7",
					     "r8", "r9", "r10", "fp", "ip", "sp", "lr", NULL };

	if (*text == '#') {
		operand->base = *CONSTANT(0);
		return parse_number(text + 1, "", &operand->base.number);
	}
	operand->is_in_memory = *text == '[';
	text += operand->is_in_memory;

	size_t length = name_among(&operand->base, text, names);

	operand->is_surely_readable = text_starts_with(text, "sp");
	text += length;
	if (!length || !operand->is_in_memory)
		return length && !*text;
	return !strcmp(text, "]") || (text_starts_with(text, ", #") &&
				      parse_number(text + strlen(", #"), "]", &operand->offset));
}

/* "a0", "5" or "-8(s0)". */
static bool parse_riscv(struct operand *operand, const char *text)
{
	static const char *const names[] = { "ra", "sp",  "gp",	 "tp", "t0", "t1", "t2", "s0",
					     "s1", "a0",  "a1",	 "a2", "a3", "a4", "a5", "a6",
					     "a7", "s2",  "s3",	 "s4", "s5", "s6", "s7", "s8",
					     "s9", "s10", "s11", "t3", "t4", "t5", "t6", NULL };
	const char *base = strchr(text, '(');
	size_t length = name_among(&operand->base, base ? base + 1 : text, names);

	operand->is_in_memory = base;
	if (base) {
		operand->is_surely_readable = !strcmp(base, "(sp)");
		return length && !strcmp(base + 1 + length, ")") &&
		       parse_number(text, base, &operand->offset);
	}
	if (length)
		return !text[length];
	operand->base = *CONSTANT(0);
	return !strcmp(text, "zero") || parse_number(text, "", &operand->base.number);
}

const char *operand_parse(struct operand *operand, const char *text, struct object *object,
			  uint64_t address)
{
	uint64_t sum;

	*operand = (struct operand){ 0 };
	if (!*text)
		return UNKNOWN_FORM;
	if (object->code == &arm64_instructions)
		return parse_arm64(operand, text) ? NULL : UNKNOWN_FORM;
	if (object->code == &arm_instructions)
		return parse_arm(operand, text) ? NULL : UNKNOWN_FORM;
	if (object->code == &riscv64_instructions)
		return parse_riscv(operand, text) ? NULL : UNKNOWN_FORM;
	if (*text == '%')
		return parse_register(operand, text);

	const char *rest = parse_sum(text + (*text == '$'), object, &sum);

	if (!rest)
		return "the file has no symbol of that name, or more than one";
	if (*text == '$') {
		operand->base = *CONSTANT(sum);
		return *rest ? UNKNOWN_FORM : NULL;
	}
	operand->is_in_memory = true;
	operand->offset = sum;
	if (*rest && strcmp(rest, "(%rip)") != 0)
		return parse_registers(operand, rest) ? NULL : UNKNOWN_FORM;
	/* The probe's own address finds the object's data, wherever it was loaded. */
	operand->base = *REGISTER("ip");
	operand->offset = sum - address;
	operand->is_surely_readable = true;
	return NULL;
}
