/* strings.c - the subroutines that search, cut and convert strings. They work on bytes. */
#include <string.h>
#include <sys/param.h>

#include "dcore/vm/subroutines/call.h"

enum {
	LARGEST_BASE = 36
};

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static int64_t optional(const struct call *call, size_t index, int64_t otherwise)
{
	return index < call->count ? call->arguments[index].integer : otherwise;
}

static bool gives_integer(struct call *call, int64_t integer)
{
	call->result.integer = integer;
	return true;
}

static bool gives_rest(struct call *call, const char *rest)
{
	return !rest || call_gives_text(call, rest, strlen(rest));
}

bool call_strlen(struct call *call)
{
	return gives_integer(call, strlen(call->arguments[0].text));
}

bool call_strchr(struct call *call)
{
	return gives_rest(call, strchr(call->arguments[0].text, (char)call->arguments[1].integer));
}

bool call_strrchr(struct call *call)
{
	return gives_rest(call, strrchr(call->arguments[0].text, (char)call->arguments[1].integer));
}

bool call_strstr(struct call *call)
{
	return gives_rest(call, strstr(call->arguments[0].text, call->arguments[1].text));
}

bool call_index(struct call *call)
{
	const char *text = call->arguments[0].text;
	int64_t start = MAX(0, MIN(optional(call, 2, 0), (int64_t)strlen(text)));
	const char *found = strstr(text + start, call->arguments[1].text);

	return gives_integer(call, found ? found - text : -1);
}

bool call_rindex(struct call *call)
{
	const char *text = call->arguments[0].text, *wanted = call->arguments[1].text;
	int64_t length = strlen(wanted), last = (int64_t)strlen(text) - length;
	int64_t start = MIN(optional(call, 2, last), last);

	if (start < 0)
		return gives_integer(call, length ? -1 : 0);
	while (start >= 0 && memcmp(text + start, wanted, length) != 0)
		start--;
	return gives_integer(call, start);
}

bool call_strjoin(struct call *call)
{
	const char *left = call->arguments[0].text, *right = call->arguments[1].text;
	size_t length = strlen(left);
	size_t added = strnlen(right, longest_string(call->vm->options) - length);
	char *joined = memory_temporary(&call->vm->memory, length + added + 1);

	*(char *)mempcpy(mempcpy(joined, left, length), right, added) = '\0';
	call->result.text = joined;
	return true;
}

/* A negative start counts from the end, and a negative length leaves that much off the end. */
bool call_substr(struct call *call)
{
	const char *text = call->arguments[0].text;
	int64_t length = (int64_t)strlen(text), start = call->arguments[1].integer;
	int64_t wanted = optional(call, 2, INT64_MAX), end;

	if (start < 0)
		start += length;
	if (wanted < 0)
		end = length + wanted;
	else if (__builtin_add_overflow(start, wanted, &end) || end > length)
		end = length;
	start = MAX(start, 0);
	return start < end ? call_gives_text(call, text + start, end - start)
			   : gives_rest(call, "");
}

bool call_strtok(struct call *call)
{
	struct vm *vm = call->vm;
	const char *text = call->arguments[0].text, *delimiters = call->arguments[1].text;
	const char *next =
		text ? memory_copy_text(&vm->memory, text, strlen(text)) : vm->unread_tokens;

	if (!next)
		return fault_raise(&vm->fault, FAULT_BAD_ADDRESS, 0, NULL);
	next += strspn(next, delimiters);

	size_t length = strcspn(next, delimiters);

	vm->unread_tokens = next + length;
	return !length || call_gives_text(call, next, length);
}

static bool change_case(struct call *call, char from, char to)
{
	const char *text = call->arguments[0].text;
	char *changed = memory_copy_text(&call->vm->memory, text, strlen(text));

	call->result.text = changed;
	for (; *changed; changed++)
		if (*changed >= from && *changed <= from + 'z' - 'a')
			*changed = (char)(*changed - from + to);
	return true;
}

bool call_tolower(struct call *call)
{
	return change_case(call, 'A', 'a');
}

bool call_toupper(struct call *call)
{
	return change_case(call, 'a', 'A');
}

/* Only base 10 has a sign, and bases 8 and 16 have C's prefixes. */
bool call_lltostr(struct call *call)
{
	int64_t value = call->arguments[0].integer, base = optional(call, 1, 10);
	bool is_negative = base == 10 && value < 0;
	uint64_t left = is_negative ? -(uint64_t)value : (uint64_t)value;
	char text[64 + sizeof("0x")], *start = text + sizeof(text);

	if (base < 2 || base > LARGEST_BASE)
		return call_is_illegal(call);
	do
		*--start = digits[left % base];
	while (left /= base);
	if (base == 16)
		*--start = 'x';
	if (base == 16 || (base == 8 && value))
		*--start = '0';
	if (is_negative)
		*--start = '-';
	return call_gives_text(call, start, text + sizeof(text) - start);
}

bool call_strtoll(struct call *call)
{
	int64_t base = optional(call, 1, 10);

	if (base < 2 || base > LARGEST_BASE)
		return call_is_illegal(call);

	const char *text = call->arguments[0].text;
	bool is_negative = text[strspn(text, " \t")] == '-';

	/* A number with its top bit set, such as a kernel address, keeps its bits. */
	return gives_integer(call, is_negative ? strtoll(text, NULL, (int)base)
					       : (int64_t)strtoull(text, NULL, (int)base));
}
