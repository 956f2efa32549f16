#include "cli/probe_files/header.h"

#include <ctype.h>
#include <stdio.h>

#include "dcore/base/text.h"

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

char *probe_macro_name(const struct ast_probe *probe)
{
	autofree char *joined = xasprintf("%s_%s", probe->provider, probe->name);
	STRBUF(name);

	for (const char *at = joined; *at; at += text_starts_with(at, "__") ? 2 : 1)
		strbuf_putc(&name, toupper((unsigned char)*at));
	return strbuf_take(&name);
}

/* A list of one unnamed void is an empty one. */
size_t probe_argument_count(const struct ast_probe *probe)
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
	autofree char *macro = probe_macro_name(probe);
	autofree char *semaphore = xasprintf("%s_%s_semaphore", probe->provider, probe->name);
	size_t count = probe_argument_count(probe);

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

int write_probe_header(const char *path, const probe_declaration_list *probes, struct diag *diag)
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
