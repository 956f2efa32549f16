#include "backend-tracefs/types/vocabulary.h"

#include <fnmatch.h>
#include <string.h>

#include "backend-tracefs/names/names.h"
#include "dcore/library/library.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define WILDCARDS "*?[]!-"

/* What providers and known variables ask for by other ways than the table of names. */
#define OTHER_NAMES                                                                           \
	"pt_regs mutex rw_semaphore rwlock_t spinlock_t sockaddr_in6 cred mm_struct net pid " \
	"uts_namespace SKB_DROP_REASON_UDP_CSUM"

static void add_word(struct vocabulary *vocabulary, const char *word, size_t length, unsigned uses)
{
	*(uint8_t *)table_insert(&vocabulary->words, word, length, NULL) |= uses;
}

static void add_words(struct vocabulary *vocabulary, const char *text, unsigned uses)
{
	while (*(text += strcspn(text, WORD))) {
		size_t length = strspn(text, WORD);

		add_word(vocabulary, text, length, uses);
		text += length;
	}
}

/* The library puts no space after -> or `, and follows no pointer in another way. */
static void add_code(struct vocabulary *vocabulary, const char *code)
{
	add_words(vocabulary, code, USED_AS_TYPE);
	while ((code = strpbrk(code, ">.`"))) {
		unsigned use = *code++ == '`' ? USED_AS_SYMBOL : USED_AS_MEMBER;

		if (strspn(code, WORD))
			add_word(vocabulary, code, strspn(code, WORD), use);
	}
}

/* The library's comments are prose, and most English words name some member. */
static void add_library(struct vocabulary *vocabulary, const char *text)
{
	for (const char *comment; (comment = strstr(text, "/*"));) {
		autofree char *code = xstrndup(text, comment - text);

		add_code(vocabulary, code);
		text = strstr(comment, "*/") ?: "";
	}
	add_code(vocabulary, text);
}

void vocabulary_init(struct vocabulary *vocabulary)
{
	const char *cursor = NULL;

	*vocabulary = (struct vocabulary){ .words = TABLE_OF(uint8_t) };
	add_words(vocabulary, OTHER_NAMES, USED_AS_TYPE);
	for (struct source source; library_next(&cursor, &source);)
		add_library(vocabulary, source.text);
	for (const struct member_name *member = member_names; member < member_names + MEMBER_COUNT;
	     member++)
		for (const char *const *path = member->paths; *path; path++)
			add_word(vocabulary, *path, strcspn(*path, "."), USED_AS_TYPE);
	for (const struct function_name *function = function_names;
	     function < function_names + FUNCTION_COUNT; function++)
		for (const struct function_form *form = function->forms; form->name; form++)
			add_words(vocabulary, form->name, USED_BY_PROVIDER);
}

/* The part of a description that comes before its last colon is its function. */
static void add_pattern(struct vocabulary *vocabulary, const char *text, const char *colon)
{
	const char *start = colon;

	while (start > text && strchr(WORD WILDCARDS, start[-1]))
		start--;

	char *pattern = xstrndup(start, colon - start);
	bool is_last = colon[1 + strspn(colon + 1, WORD WILDCARDS)] != ':';

	if (is_last && strpbrk(pattern, "*?["))
		vec_push(&vocabulary->patterns, pattern);
	else
		free(pattern);
}

void vocabulary_add_script(struct vocabulary *vocabulary, const char *text)
{
	add_words(vocabulary, text, USED_AS_TYPE | USED_AS_MEMBER | USED_AS_SYMBOL);
	/* Only args[] needs a function's types. */
	for (const char *colon = text; strstr(text, "args") && (colon = strchr(colon, ':'));
	     colon++)
		add_pattern(vocabulary, text, colon);
}

bool vocabulary_has(const struct vocabulary *vocabulary, const char *name, enum word_use use)
{
	const uint8_t *uses = table_find(&vocabulary->words, name, strlen(name));

	return uses && (*uses & use);
}

bool vocabulary_matches(const struct vocabulary *vocabulary, const char *function)
{
	vec_each(pattern, &vocabulary->patterns)
		if (!fnmatch(*pattern, function, 0))
			return true;
	return false;
}

void vocabulary_free(struct vocabulary *vocabulary)
{
	vec_each(pattern, &vocabulary->patterns)
		free(*pattern);
	vec_free(&vocabulary->patterns);
	table_free(&vocabulary->words);
}
