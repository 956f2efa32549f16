/* parts.h - the fixed text of a script, of which each takes only what it needs. */
#pragma once

#include "histtrigger/shell/writer.h"

enum script_section {
	SECTION_START,
	SECTION_FUNCTIONS,
	SECTION_RUN
};

void parts_add(const struct writer *writer, struct strbuf *out, enum script_section section);
