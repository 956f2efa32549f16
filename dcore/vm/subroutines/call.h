/* call.h - D's subroutines. Each sets the call's result, or raises a fault and returns false. */
#pragma once

#include "dcore/vm/machine.h"

enum {
	MOST_ARGUMENTS = 3
};

struct call {
	struct vm *vm;
	const struct ir *node;
	size_t count;
	union word arguments[MOST_ARGUMENTS]; /* a string is never NULL, but for strtok()'s first */
	union word result;
};

/* Makes a copy of the text, cut to strsize, the result. */
bool call_gives_text(struct call *call, const char *text, size_t length);
bool call_is_illegal(struct call *call);
/* Where an argument points. */
enum address_space call_space(const struct call *call, size_t argument);

/* strings.c */
bool call_index(struct call *call);
bool call_rindex(struct call *call);
bool call_lltostr(struct call *call);
bool call_strchr(struct call *call);
bool call_strrchr(struct call *call);
bool call_strjoin(struct call *call);
bool call_strlen(struct call *call);
bool call_strstr(struct call *call);
bool call_strtok(struct call *call);
bool call_strtoll(struct call *call);
bool call_substr(struct call *call);
bool call_tolower(struct call *call);
bool call_toupper(struct call *call);

/* paths.c */
bool call_basename(struct call *call);
bool call_dirname(struct call *call);
bool call_cleanpath(struct call *call);
bool call_d_path(struct call *call);

/* network.c */
bool call_swap16(struct call *call);
bool call_swap32(struct call *call);
bool call_swap64(struct call *call);
bool call_inet_ntoa(struct call *call);
bool call_inet_ntoa6(struct call *call);
bool call_inet_ntop(struct call *call);
bool call_link_ntop(struct call *call);

/* json.c */
bool call_json(struct call *call);
