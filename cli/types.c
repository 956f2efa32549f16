#include "cli/types.h"

#include <string.h>

#include "backend-tracefs/types/prune.h"
#include "backend-tracefs/types/types_file.h"
#include "cli/distinct_files.h"
#include "cli/input/sources.h"
#include "viz/file.h"

const char types_help[] =
	"Usage: dtracefs types VMLINUX [-s SCRIPT]... -o FILE\n"
	"Writes the types of a kernel for any processor, from the DWARF or BTF in its\n"
	"vmlinux. On that kernel, -x types=FILE then stands in for BTF. With -s, the file\n"
	"has only what those scripts and the providers need.\n";

struct request {
	const char *input, *output;
	VEC(const char *) scripts;
};

static int usage_error(const char *problem, const char *word, struct diag *diag)
{
	diag_fail(diag, "types %s%s (--help says what it takes)", problem, word);
	return STATUS_USAGE;
}

static int parse(struct request *request, char **words, struct diag *diag)
{
	for (; *words; words++) {
		const char *word = *words;
		bool is_flag = word[0] == '-' && (word[1] == 's' || word[1] == 'o');
		const char *value = !is_flag ? NULL : word[2] ? word + 2 : *++words;

		if (is_flag && !value)
			return usage_error("needs a file after ", word, diag);
		if (is_flag && word[1] == 's')
			vec_push(&request->scripts, value);
		else if (is_flag)
			request->output = value;
		else if (*word != '-' && !request->input)
			request->input = word;
		else
			return usage_error("does not take ", word, diag);
	}
	if (!request->input || !request->output)
		return usage_error("needs ", request->input ? "-o FILE" : "a vmlinux", diag);
	return 0;
}

static int check_output(const struct request *request, struct diag *diag)
{
	bool is_read = is_same_file(request->input, request->output);

	vec_each(script, &request->scripts)
		is_read |= is_same_file(*script, request->output);
	if (is_read)
		return diag_fail(diag, "-o would overwrite %s, which is read", request->output);
	return file_check(request->output, diag);
}

static int read_scripts(const struct request *request, struct vocabulary *vocabulary,
			struct diag *diag)
{
	vec_each(script, &request->scripts) {
		STRBUF(text);

		if (read_script(*script, &text, diag) < 0)
			return -1;
		vocabulary_add_script(vocabulary, strbuf_text(&text));
	}
	return 0;
}

static int write_types(const struct request *request, struct vocabulary *vocabulary,
		       struct types_file *file, struct diag *diag)
{
	static const volatile sig_atomic_t interrupted; /* a signal simply ends this process */
	STRBUF(bytes);

	if (check_output(request, diag) < 0 || read_scripts(request, vocabulary, diag) < 0 ||
	    types_file_read(file, request->input, diag) < 0)
		return -1;
	if (!file->build_id.length && !file->banner.length)
		return diag_fail(diag, "%s does not say which build it is of: give the vmlinux",
				 request->input);
	if (request->scripts.count) {
		struct btf *whole = file->btf;

		file->btf = btf_prune(whole, vocabulary);
		file->is_partial = true;
		btf__free(whole);
	}
	types_file_write(file, &bytes);
	return file_replace(request->output, &bytes, &interrupted, diag);
}

int types_run(char **words, struct diag *diag)
{
	struct request request = { 0 };
	struct types_file file = { 0 };
	struct vocabulary vocabulary;
	int status = parse(&request, words, diag);

	vocabulary_init(&vocabulary);
	if (!status && write_types(&request, &vocabulary, &file, diag) < 0)
		status = STATUS_FAILED;
	vocabulary_free(&vocabulary);
	types_file_free(&file);
	vec_free(&request.scripts);
	return status;
}
