#include "backend-tracefs/system/given_types.h"

#include <fcntl.h>
#include <string.h>

#include "backend-tracefs/types/btf_graph.h"
#include "dcore/base/text.h"

enum {
	LARGEST_NOTES = 1 << 20,
	EXIT_CODE_SHARE = 50 /* no more than one function in so many is in .exit.text */
};

static int compare(const char *what, const char *given, const char *own, const char *path,
		   struct diag *diag)
{
	STRBUF(safe);

	if (!strcmp(given, own))
		return 0;
	text_escape(&safe, given, strcspn(given, "\n"));
	diag_fail(diag, "%s is from another build of the kernel", path);
	diag_note(diag, NO_LOC, "its %s is %s", what, strbuf_text(&safe));
	diag_note(diag, NO_LOC, "this kernel's is %.*s", (int)strcspn(own, "\n"), own);
	return -1;
}

/* Bare BTF names no build. But nearly any change to a kernel adds or removes some function. */
static int compare_functions(const struct btf *btf, struct kernel_symbols *symbols,
			     const char *path, struct diag *diag)
{
	struct table names = TABLE_OF(char);
	const struct kernel_symbol *symbol;
	const char *example = "";
	size_t count = 0, missing = 0;

	for (size_t i = 0; (symbol = kernel_symbols_get(symbols, i)); i++)
		table_insert(&names, symbol->name, strcspn(symbol->name, "."), NULL);
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf_name(btf, type->name_off);

		count += btf_is_func(type);
		if (btf_is_func(type) && !table_find(&names, name, strcspn(name, ".")) &&
		    !missing++)
			example = name;
	}
	table_free(&names);

	/* Without CONFIG_KALLSYMS_ALL, which lists variables, code that never runs has no symbols.
	 */
	bool lists_all = kernel_symbols_find(symbols, NULL, "init_task");
	STRBUF(safe);

	if (count && missing <= (lists_all ? 0 : count / EXIT_CODE_SHARE))
		return 0;
	text_escape(&safe, example, strlen(example));
	if (count)
		return diag_fail(
			diag,
			"%s is from another build of the kernel: this one lacks %zu of its "
			"functions, such as %s",
			path, missing, strbuf_text(&safe));
	return diag_fail(diag,
			 "nothing in %s shows that it is this kernel's: make it with 'dtracefs "
			 "types VMLINUX -o FILE'",
			 path);
}

int given_types_check(const struct types_file *file, const char *path,
		      const struct kernel_identity *kernel, struct diag *diag)
{
	if (file->build_id.length && *kernel->build_id)
		return compare("build id", file->build_id.bytes, kernel->build_id, path, diag);
	if (file->banner.length && *kernel->banner)
		return compare("banner", file->banner.bytes, kernel->banner, path, diag);
	if (!file->build_id.length && !file->banner.length && !file->is_partial)
		return compare_functions(file->btf, kernel->symbols, path, diag);
	return diag_fail(diag,
			 "cannot tell whether %s is this kernel's: that takes a build id in it and "
			 "in /sys/kernel/notes, or a banner in it and in /proc/version",
			 path);
}

int given_types_load(struct system *system, const char *path, struct diag *diag)
{
	struct types_file file = { 0 };
	STRBUF(notes);
	STRBUF(build_id);
	STRBUF(banner);

	strbuf_read_file(&notes, AT_FDCWD, "/sys/kernel/notes", LARGEST_NOTES);
	strbuf_read_file(&banner, AT_FDCWD, "/proc/version", LARGEST_NOTES);
	notes_find_build_id(&notes, &build_id);

	struct kernel_identity kernel = { strbuf_text(&build_id), strbuf_text(&banner),
					  system_symbols(system) };
	int result = types_file_read(&file, path, diag) < 0
			     ? -1
			     : given_types_check(&file, path, &kernel, diag);

	if (!result) {
		system->kernel.types = kernel_types_adopt(file.btf, file.is_partial);
		file.btf = NULL;
	}
	types_file_free(&file);
	return result;
}
