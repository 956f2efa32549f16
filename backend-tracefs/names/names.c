#include "backend-tracefs/names/names.h"

#define NAMED(text)            \
	{                      \
		.name = (text) \
	}

const struct function_name function_names[FUNCTION_COUNT] = {
#define KERNEL_FUNCTIONS(name, ...) [FN_##name] = { #name, { __VA_ARGS__ } },
#define KERNEL_FUNCTION(name) KERNEL_FUNCTIONS(name, NAMED(#name))
#include "backend-tracefs/names/functions.def"
};

const struct member_name member_names[MEMBER_COUNT] = {
#define KERNEL_MEMBERS(type, name, ...) \
	[MEMBER_##type##_##name] = { #type "." #name, { __VA_ARGS__ } },
#define KERNEL_MEMBER(type, name) KERNEL_MEMBERS(type, name, #type "." #name)
#include "backend-tracefs/names/members.def"
};
