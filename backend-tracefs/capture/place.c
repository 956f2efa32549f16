#include "backend-tracefs/capture/place.h"

#include "backend-tracefs/kernel/features.h"

const char *place_value(struct arena *arena, struct place place)
{
	return arena_printf(arena, "%+lld(%s)", (long long)place.offset, place.base);
}

const struct type *place_of_member(struct system *system, struct arena *arena, const char *member,
				   struct place *place, struct diag *diag)
{
	const char *root = strchr(member, '(') + 1, *root_end = strrchr(member, ')');
	const char *path = root_end + strlen(")->");
	autofree char *struct_name = xstrndup(member, root - 1 - member);
	const char *lack = system_lacks(system, FEATURE_BTF);

	if (lack) {
		diag_fail(diag, "it needs the layout of struct %s, but %s", struct_name, lack);
		return NULL;
	}

	const struct type *type =
		kernel_types_find(system_types(system), NULL, NAMESPACE_STRUCT, struct_name);

	*place = (struct place){ .base = arena_strndup(arena, root, root_end - root) };
	for (const char *rest = path; type && *rest;) {
		autofree char *name = xstrndup(rest, strcspn(rest, ".-"));

		type = kernel_member(type, name, &place->offset);
		rest += strlen(name);
		if (type && *rest == '-') {
			*place = (struct place){ .base = place_value(arena, *place) };
			type = type->target;
		}
		rest += strspn(rest, ".->");
	}
	if (!type)
		diag_fail(diag, "this kernel's struct %s has no %s", struct_name, path);
	return type;
}

/* `member` ends where `bracket` points, at "[OFFSET]:TYPE". */
static const char *resolve_bytes(struct system *system, struct arena *arena, const char *member,
				 const char *bracket, struct diag *diag)
{
	autofree char *path = xstrndup(member, bracket - member);
	struct place place;
	const struct type *type = place_of_member(system, arena, path, &place, diag);

	if (!type)
		return NULL;
	if (type->kind == TYPE_POINTER)
		place = (struct place){ .base = place_value(arena, place) };
	place.offset += strtoll(bracket + 1, NULL, 10);
	return arena_printf(arena, "%s%s", place_value(arena, place), strchr(bracket, ':'));
}

const char *resolve_fetch(struct system *system, struct arena *arena, const char *source,
			  struct diag *diag)
{
	if (!strstr(source, ")->"))
		return source;
	if (strstr(source, "]:"))
		return resolve_bytes(system, arena, source, strchr(source, '['), diag);

	struct place place;
	const struct type *type = place_of_member(system, arena, source, &place, diag);

	if (type && !type_is_scalar(type))
		diag_fail(diag, "%s is not a number or a pointer in this kernel", source);
	if (!type || !type_is_scalar(type))
		return NULL;
	return arena_printf(arena, "%s:%s", place_value(arena, place),
			    fetch_type(type->size, type->is_signed));
}

const struct capture *tap_fetch_source(struct tap *tap, const char *source)
{
	struct arena *arena = &tap->plan->arena;
	DIAG(diag);
	const char *fetch = resolve_fetch(tap->plan->system, arena, source, &diag);

	if (!fetch && !tap->refusal)
		tap->refusal = arena_strndup(arena, diag.text.bytes, diag.text.length - 1);
	fetch = fetch ? fetch : "\\0";

	const char *colon = strchrnul(fetch, ':');
	autofree char *expression = xstrndup(fetch, colon - fetch);

	return tap_fetch(tap, expression, *colon ? colon + 1 : "u64");
}
