#include "cli/probe_files.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

#include "cli/sources.h"
#include "dcore/base/text.h"
#include "dcore/syntax/parse.h"

enum {
	MOST_ARGUMENTS = 16
};

typedef VEC(const struct ast_probe *) probe_declaration_list;

/*
 * A probe is a nop and a note in SystemTap's format, which other tracers read too. Arguments are
 * in registers or constant, so that the kernel can always fetch them.
 */
static const char prelude[] =
	"/* Written by dtracefs -h. Do not edit. */\n"
	"#pragma once\n"
	"#pragma GCC system_header\n"
	"\n"
	"#ifndef DTRACEFS_PROBE\n"
	"#define DTRACEFS_TEXT_(x) #x\n"
	"#define DTRACEFS_TEXT(x) DTRACEFS_TEXT_(x)\n"
	"#define DTRACEFS_AT(n) \"-\" DTRACEFS_TEXT(__SIZEOF_LONG__) \"@%\" #n \" \"\n"
	"#define DTRACEFS_VALUE(x) \"nr\"((long)(x))\n"
	"#define DTRACEFS_SEMAPHORE \\\n"
	"\t__attribute__((weak, used, visibility(\"hidden\"), section(\".probes\"))) \\\n"
	"\tvolatile unsigned short\n"
	"#define DTRACEFS_PROBE(provider, name, places) \\\n"
	"\t\"990: nop\\n\" \\\n"
	"\t\".pushsection .note.stapsdt, \\\"?\\\", \\\"note\\\"\\n\" \\\n"
	"\t\".balign 4\\n\" \\\n"
	"\t\".4byte 992f - 991f, 994f - 993f, 3\\n\" \\\n"
	"\t\"991: .asciz \\\"stapsdt\\\"\\n\" \\\n"
	"\t\"992: .balign 4\\n\" \\\n"
	"\t\"993: .dc.a 990b, _.stapsdt.base, \" provider \"_\" name \"_semaphore\\n\" \\\n"
	"\t\".asciz \\\"\" provider \"\\\", \\\"\" name \"\\\", \\\"\" places \"\\\"\\n\" \\\n"
	"\t\"994: .balign 4\\n\" \\\n"
	"\t\".popsection\\n\" \\\n"
	"\t\".ifndef _.stapsdt.base\\n\" \\\n"
	"\t\".pushsection .stapsdt.base, \\\"aG\\\", \\\"progbits\\\", .stapsdt.base, comdat\\n\" "
	"\\\n"
	"\t\".weak _.stapsdt.base\\n\" \\\n"
	"\t\".hidden _.stapsdt.base\\n\" \\\n"
	"\t\"_.stapsdt.base: .space 1\\n\" \\\n"
	"\t\".popsection\\n\" \\\n"
	"\t\".endif\\n\"\n"
	"#endif\n";

/* myapp and query__start make MYAPP_QUERY_START. */
static char *macro_name(const struct ast_probe *probe)
{
	autofree char *joined = xasprintf("%s_%s", probe->provider, probe->name);
	STRBUF(name);

	for (const char *at = joined; *at; at += text_starts_with(at, "__") ? 2 : 1)
		strbuf_putc(&name, toupper((unsigned char)*at));
	return strbuf_take(&name);
}

/* A list of one unnamed void is an empty one. */
static size_t argument_count(const struct ast_probe *probe)
{
	const struct ast_field *first = probe->arguments;

	if (first && first->type->basic && first->type->basic->kind == TYPE_VOID)
		return 0;
	return ast_count_fields(first);
}

static void add_list(struct strbuf *text, size_t count, const char *before, const char *after,
		     const char *separator)
{
	for (size_t i = 0; i < count; i++)
		strbuf_printf(text, "%s%s%zu%s", i ? separator : "", before, i, after);
}

/* The memory clobber makes sure that what an argument points to has been written. */
static void add_probe(struct strbuf *text, const struct ast_probe *probe)
{
	autofree char *macro = macro_name(probe);
	autofree char *semaphore = xasprintf("%s_%s_semaphore", probe->provider, probe->name);
	size_t count = argument_count(probe);

	strbuf_printf(text, "\nDTRACEFS_SEMAPHORE %s __asm__(\"%s\") = 0;\n", semaphore, semaphore);
	strbuf_printf(text, "#define %s_ENABLED() __builtin_expect(%s != 0, 0)\n", macro,
		      semaphore);
	strbuf_printf(text, "#define %s(", macro);
	add_list(text, count, "arg", "", ", ");
	strbuf_printf(text,
		      ") do { \\\n\t__asm__ __volatile__(DTRACEFS_PROBE(\"%s\", \"%s\", \"\" ",
		      probe->provider, probe->name);
	add_list(text, count, "DTRACEFS_AT(", ")", " ");
	strbuf_puts(text, ") \\\n\t\t: : ");
	add_list(text, count, "DTRACEFS_VALUE(arg", ")", ", ");
	strbuf_printf(text, "%s); \\\n} while (0)\n", count ? " : \"memory\"" : "");
}

static int write_header(const char *path, const probe_declaration_list *probes, struct diag *diag)
{
	STRBUF(text);

	strbuf_puts(&text, prelude);
	vec_each(probe, probes)
		add_probe(&text, *probe);

	FILE *file = fopen(path, "we");
	bool is_written = file && fputs(strbuf_text(&text), file) >= 0;

	return file && fclose(file) == 0 && is_written ? 0
						       : diag_errno(diag, "cannot write %s", path);
}

static int read_elf_header(const char *path, GElf_Ehdr *header, struct diag *diag)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return diag_errno(diag, "cannot read %s", path);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = gelf_getehdr(elf, header);

	elf_end(elf);
	return is_elf ? 0 : diag_fail(diag, "%s is not an ELF object", path);
}

static bool add_section(Elf *elf, GElf_Shdr header, const char *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (data)
		*data = (Elf_Data){ (char *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1 };
	return data && gelf_update_shdr(section, &header);
}

/* Empty, but for the mark that it needs no executable stack. */
static bool fill_object(Elf *elf, const GElf_Ehdr *model)
{
	static const char names[] = "\0.shstrtab\0.note.GNU-stack";
	GElf_Ehdr header = { .e_type = ET_REL,
			     .e_machine = model->e_machine,
			     .e_version = EV_CURRENT,
			     .e_flags = model->e_flags,
			     .e_shstrndx = 1 };

	memcpy(header.e_ident, model->e_ident, EI_OSABI);
	return gelf_newehdr(elf, model->e_ident[EI_CLASS]) && gelf_update_ehdr(elf, &header) &&
	       add_section(elf, (GElf_Shdr){ 1, .sh_type = SHT_STRTAB }, names, sizeof(names)) &&
	       add_section(elf, (GElf_Shdr){ sizeof("\0.shstrtab"), .sh_type = SHT_PROGBITS }, "",
			   0) &&
	       elf_update(elf, ELF_C_WRITE) >= 0;
}

/* It is for the same machine as the program's objects, or else as dtracefs. */
static int write_object(const char *path, const struct arguments *arguments, struct diag *diag)
{
	GElf_Ehdr model = { 0 };

	elf_version(EV_CURRENT);
	for (size_t i = 0; i < arguments->macros.count; i++)
		if (read_elf_header(i ? arguments->macros.items[i] : "/proc/self/exe", &model,
				    diag) < 0)
			return -1;

	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return diag_errno(diag, "cannot write %s", path);

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	int result = fill_object(elf, &model)
			     ? 0
			     : diag_fail(diag, "cannot write %s: %s", path, elf_errmsg(-1));

	elf_end(elf);
	return result;
}

static int check_probe(const struct ast_probe *probe, struct table *macros, struct diag *diag)
{
	autofree char *macro = macro_name(probe);
	bool is_new;

	table_insert(macros, macro, strlen(macro), &is_new);
	if (!is_new)
		return diag_error(diag, probe->loc, "D_PROV_PRDUP",
				  "another probe is also called %s", macro);
	if (argument_count(probe) > MOST_ARGUMENTS)
		return diag_error(diag, probe->loc, "D_PROV_PRARGLEN",
				  "a probe can have at most %d arguments", MOST_ARGUMENTS);
	return 0;
}

/* The types are the program's own, so they are parsed and not looked up. */
static int read_probes(struct arguments *arguments, probe_declaration_list *probes,
		       struct diag *diag)
{
	struct syntax syntax = { &arguments->arena, diag, &arguments->options,
				 .names = TABLE_OF(bool) };
	struct table macros = TABLE_OF(char);
	source_list sources = { 0 };

	sources_load(arguments, &sources, diag);
	vec_each(source, &sources) {
		struct ast_unit unit = { 0 };

		if (diag_failed(diag) || parse_source(&syntax, source, &unit) < 0)
			break;
		for (const struct ast_probe *probe = unit.probes; probe; probe = probe->next)
			if (check_probe(probe, &macros, diag) == 0)
				vec_push(probes, probe);
	}
	table_free(&macros);
	table_free(&syntax.names);
	vec_free(&sources);
	if (!probes->count && !diag_failed(diag))
		diag_fail(diag,
			  "%s declares no probes: write 'provider NAME { probe NAME(TYPES); };'",
			  arguments->programs.items[0].text);
	return diag_failed(diag) ? -1 : 0;
}

/* probes.h or probes.o, in the current folder, for any/probes.d. */
static const char *output_path(struct arguments *arguments, struct diag *diag)
{
	const char *name = basename(arguments->programs.items[0].text);

	if (arguments->output)
		return arguments->output;
	if (text_ends_with(name, ".d"))
		return arena_printf(&arguments->arena, "%.*s%c", (int)strlen(name) - 1, name,
				    arguments->builds == 'h' ? 'h' : 'o');
	diag_fail(diag, "%s does not end in .d, so name the output with -o", name);
	return NULL;
}

int write_probe_file(struct arguments *arguments, struct diag *diag)
{
	probe_declaration_list probes = { 0 };
	const char *path =
		read_probes(arguments, &probes, diag) == 0 ? output_path(arguments, diag) : NULL;
	int result = -1;

	if (path)
		result = arguments->builds == 'h' ? write_header(path, &probes, diag)
						  : write_object(path, arguments, diag);
	vec_free(&probes);
	return result;
}
