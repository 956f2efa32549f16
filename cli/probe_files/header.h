/* header.h - -h: a C header with a macro that fires each probe, and one that tests it. */
#pragma once

#include "dcore/base/vec.h"
#include "dcore/syntax/ast.h"

typedef VEC(const struct ast_probe *) probe_declaration_list;

/* myapp and query__start make MYAPP_QUERY_START. The caller frees it. */
char *probe_macro_name(const struct ast_probe *probe);
size_t probe_argument_count(const struct ast_probe *probe);
int write_probe_header(const char *path, const probe_declaration_list *probes, struct diag *diag);
