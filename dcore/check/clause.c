/* clause.c - check a clause, and put it on its probes. */
#include <string.h>

#include "dcore/check/node.h"

enum {
	MAX_ENABLINGS = 1000000
};

static bool lacks_variable(const struct diag *diag)
{
	return diag->tag &&
	       (!strcmp(diag->tag, "D_IDENT_UNDEF") || !strcmp(diag->tag, "D_VAR_UNDEF"));
}

static struct ir *check_predicate(struct checker *checker, const struct ast_clause *ast)
{
	return ast->predicate ? check_condition(checker, ast->predicate, "D_PRED_SCALAR") : NULL;
}

/* A predicate may read a variable that only the body goes on to declare, by assigning to it. */
static struct clause *check_clause(struct checker *checker, const struct ast_clause *ast,
				   const struct probe *probe)
{
	struct clause *clause = arena_new(checker->arena, struct clause);

	checker->clause = (struct clause_context){ .probe = probe };
	clause->loc = ast->loc;
	clause->predicate = check_predicate(checker, ast);
	if (ast->body && lacks_variable(checker->diag))
		diag_clear(checker->diag);
	if (diag_failed(checker->diag))
		return NULL;
	clause->body = ast->body ? check_statement(checker, ast->body)
				 : new_ir(checker, IR_SEQUENCE, &type_void, clause->loc, NULL, 0);
	if (clause->body && !clause->predicate)
		clause->predicate = check_predicate(checker, ast);
	return diag_failed(checker->diag) ? NULL : clause;
}

static const struct clause *add_clause(struct checker *checker, const struct ast_clause *ast,
				       const struct probe *probe)
{
	struct clause *clause = check_clause(checker, ast, probe);

	if (!clause)
		return NULL;
	keep_tree(checker, clause->body);
	if (clause->predicate)
		keep_tree(checker, clause->predicate);
	clause->index = checker->program->clauses.count;
	clause->uses_args = checker->clause.used_args;
	vec_push(&checker->program->clauses, clause);
	return diag_failed(checker->diag) ? NULL : clause;
}

static struct enabled_probe *enabled_probe_for(struct checker *checker, const struct probe *probe)
{
	struct enabled_probe **enabled =
		table_insert(&checker->enabled_probes, &probe, sizeof(probe), NULL);

	if (!*enabled) {
		*enabled = arena_new(checker->arena, struct enabled_probe);
		(*enabled)->probe = probe;
		(*enabled)->index = checker->program->probes.count;
		vec_push(&checker->program->probes, *enabled);
	}
	return *enabled;
}

/* The versions of one clause: a single one, unless it uses args or the names of a probe's file. */
struct versions {
	const struct ast_clause *ast;
	const struct clause *first;
	bool depends_on_args, depends_on_file;
	struct table by_context;
};

static const struct clause *version_for(struct checker *checker, struct versions *versions,
					const struct probe *probe)
{
	bool is_first = !versions->first;

	if (is_first) {
		versions->first = add_clause(checker, versions->ast, probe);
		versions->depends_on_args = checker->clause.used_args;
		versions->depends_on_file = checker->clause.used_file;
	}
	if (!versions->first || !(versions->depends_on_args || versions->depends_on_file))
		return versions->first;

	const struct signature *signature =
		versions->depends_on_args ? probe_signature(checker, probe) : NULL;

	if (diag_failed(checker->diag))
		return NULL;

	const char *file = versions->depends_on_file ? probe_file(probe) : NULL;
	autofree char *context = xasprintf("%p %s", (const void *)signature, file ?: "");
	const struct clause **version =
		table_insert(&versions->by_context, context, strlen(context), NULL);

	if (!*version)
		*version = is_first ? versions->first : add_clause(checker, versions->ast, probe);
	return *version;
}

static int enable(struct checker *checker, struct versions *versions, const struct probe *probe,
		  size_t first_epid)
{
	const struct clause *clause = version_for(checker, versions, probe);

	if (!clause)
		return -1;
	if (checker->program->options->prune && clause->predicate && is_null(clause->predicate))
		return 0;

	struct enabled_probe *enabled = enabled_probe_for(checker, probe);

	if (enabled->enablings.count && vec_last(&enabled->enablings)->epid >= first_epid)
		return 0; /* named twice in this clause */
	if (checker->enablings == MAX_ENABLINGS)
		return diag_error(checker->diag, clause->loc, "D_LIMIT",
				  "too many clauses on too many probes: the limit is %d in all",
				  MAX_ENABLINGS);
	vec_push(&enabled->enablings,
		 (struct enabling){ .epid = ++checker->enablings, .clause = clause });
	return 0;
}

static int enable_all(struct checker *checker, const struct ast_clause *ast,
		      const probe_list *probes)
{
	struct versions versions = { .ast = ast, .by_context = TABLE_OF(const struct clause *) };
	size_t first_epid = checker->enablings + 1;
	int status = 0;

	checker->has_one_probe = probes->count == 1;
	for (size_t i = 0; i < probes->count && !status; i++)
		status = enable(checker, &versions, probes->items[i], first_epid);
	table_free(&versions.by_context);
	return status;
}

/* Under -Z a clause may be on no probe. It is checked all the same, to declare its variables. */
static int check_unused(struct checker *checker, const struct ast_clause *ast)
{
	if (!check_clause(checker, ast, NULL) && checker->clause.used_args)
		checker->unchecked = ast->loc;
	return forgive_unknown_args(checker);
}

/* Under -x anydefs, a description may match nothing if another of its clause's matches. */
static int match_descriptions(struct checker *checker, const struct ast_clause *ast,
			      probe_list *probes, const struct ast_description **misspelled)
{
	struct diag *diag = checker->diag;
	bool has_match = false;
	DIAG(first_miss);

	for (const struct ast_description *each = ast->descriptions; each; each = each->next) {
		int outcome = match_description(checker, each, probes);

		if (outcome == 0) {
			has_match = true;
			continue;
		}

		bool is_final = !checker->program->options->anydefs || !diag->tag ||
				strcmp(diag->tag, "D_PDESC_ZERO") != 0;

		if (is_final || !diag_failed(&first_miss))
			*misspelled = outcome == MATCHED_NOTHING ? each : NULL;
		if (is_final)
			return -1;
		diag_forward(&first_miss, diag);
		diag_clear(diag);
	}
	return diag_failed(&first_miss) && !has_match ? diag_forward(diag, &first_miss) : 0;
}

/* Each side of && is tried alone, since the other may need the arguments of a probe. */
static bool is_never_true(struct checker *checker, const struct ast *condition)
{
	if (condition->kind == AST_BINARY && condition->op == TOKEN_AND)
		return is_never_true(checker, condition->first) ||
		       is_never_true(checker, condition->second);

	struct diag *diag = checker->diag;
	DIAG(ignored);

	checker->diag = &ignored;
	checker->clause = (struct clause_context){ 0 };

	const struct ir *value = check_condition(checker, condition, "D_PRED_SCALAR");

	checker->diag = diag;
	return value && is_null(value);
}

/* Under -x prune, a clause that can never run needs neither its probes nor its types. */
static int forgive_if_pruned(struct checker *checker, const struct ast_clause *ast, int status)
{
	if (!status || !checker->program->options->prune || !ast->predicate ||
	    !is_never_true(checker, ast->predicate))
		return status;
	diag_clear(checker->diag);
	return 0;
}

int enable_clause(struct checker *checker, const struct ast_clause *ast, struct source *source)
{
	size_t before = checker->enablings;
	probe_list probes = { 0 };
	const struct ast_description *misspelled = NULL;
	int status = forgive_if_pruned(checker, ast,
				       match_descriptions(checker, ast, &probes, &misspelled));

	if (status && misspelled)
		suggest_description(checker, misspelled);
	if (!status)
		status = forgive_if_pruned(checker, ast,
					   probes.count ? enable_all(checker, ast, &probes)
							: check_unused(checker, ast));
	source->matched += checker->enablings - before;
	vec_each(probe, &probes)
		if ((*probe)->id == PROBE_DEFERRED &&
		    table_find(&checker->enabled_probes, probe, sizeof(*probe)))
			source->matched--;
	vec_free(&probes);
	return status;
}
