#include "histtrigger/shell/parts.h"

#include "dcore/base/text.h"
#include "dcore/library/embedded.h"

EMBED_FILES(start_files, "histtrigger/shell/parts", "start.sh");
EMBED_FILES(function_files, "histtrigger/shell/parts",
	    "name.sh,rows.sh,key.sh,merge.sh,buckets.sh,events.sh,heading.sh,chain.sh");
EMBED_FILES(run_files, "histtrigger/shell/parts", "run.sh");

static const char *const openings[SCRIPT_PARTS] = {
	[SCRIPT_AVERAGES] = "#if averages\n",
	[SCRIPT_BUCKETS] = "#if buckets\n",
	[SCRIPT_CALLS] = "#if calls\n",
	[SCRIPT_CHAIN] = "#if chain\n",
	[SCRIPT_COUNTS] = "#if counts\n",
	[SCRIPT_ESCAPES] = "#if escapes\n",
	[SCRIPT_EVENTS] = "#if events\n",
	[SCRIPT_EXTREMES] = "#if extremes\n",
	[SCRIPT_FIND_CALL] = "#if find_call\n",
	[SCRIPT_HEADING] = "#if heading\n",
	[SCRIPT_KEY] = "#if key\n",
	[SCRIPT_MERGE] = "#if merge\n",
	[SCRIPT_NAME] = "#if name\n",
	[SCRIPT_ROWS] = "#if rows\n",
	[SCRIPT_TEXT] = "#if text\n",
	[SCRIPT_TRACED_TEXT] = "#if traced_text\n",
};

static bool opens_used_part(const struct writer *writer, const char *line)
{
	for (int part = 0; part < SCRIPT_PARTS; part++)
		if (writer->uses[part] && text_starts_with(line, openings[part]))
			return true;
	return false;
}

static void add_used_lines(const struct writer *writer, struct strbuf *out, const char *line)
{
	unsigned unused_depth = 0;

	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		if (text_starts_with(line, "#if "))
			unused_depth += unused_depth || !opens_used_part(writer, line);
		else if (text_starts_with(line, "#end\n"))
			unused_depth -= unused_depth > 0;
		else if (!unused_depth)
			strbuf_add(out, line, end + 1 - line);
	}
}

void parts_add(const struct writer *writer, struct strbuf *out, enum script_section section)
{
	const char *const files[] = { start_files, function_files, run_files };
	const char *cursor = NULL;

	for (struct source file; embedded_next(files[section], &cursor, &file);)
		add_used_lines(writer, out, file.text);
}
