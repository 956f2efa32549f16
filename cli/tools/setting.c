#include "cli/tools/setting.h"

#include "backend-tracefs/record/saved_provider.h"

static struct saved_provider *saved_of(const struct backend *backend)
{
	return CONTAINER_OF(backend->saved_provider, struct saved_provider, base.provider);
}

static bool has_cgroup(const struct backend *backend)
{
	if (backend->saved_provider)
		vec_each(probe, &saved_of(backend)->setup->probes)
			if (probe->facts &
			    (FACT_BIT(FACT_TASK_IS_CHOSEN) | FACT_BIT(FACT_CGROUP_IS_CHOSEN)))
				return true;
	return backend->context.cgroup;
}

static const char cgroup_tests[] =
	"inline int in_cgroup[int thread] = __task_is_chosen(thread);\n"
	"inline int socket_in_cgroup[uintptr_t socket] =\n"
	"    __cgroup_is_chosen(((struct sock *)socket)->sk_cgrp_data.cgroup->kn->id);\n";
static const char no_cgroup_tests[] = "inline int in_cgroup[int thread] = 1;\n"
				      "inline int socket_in_cgroup[uintptr_t socket] = 1;\n";

/* A library, so that a tool is the same script in a replay as it was when it was recorded. */
static const char *library_text(const struct backend *backend, bool is_live)
{
	bool is_capture = !is_live && !backend->saved_provider;

	return arena_printf(
		&backend->system->arena,
		"inline int IS_LIVE = %d;\n"
		"inline int IS_CAPTURE = %d;\n"
		"inline int pid_if_known = !IS_CAPTURE || __has_pid ? pid : -1;\n"
		"inline int ppid_if_known = !IS_CAPTURE || __has_ppid ? ppid : -1;\n"
		"inline int64_t uid_if_known = IS_CAPTURE ? -1 : (int64_t)uid;\n"
		"inline string name_if_known = !IS_CAPTURE || __has_execname ? execname : "
		"\"<...>\";\n"
		"inline int ipl_if_known = %s;\n%s%s",
		is_live, is_capture, backend->host.lacks[FACT_IPL] ? "-1" : "ipl",
		/* The library's own needs the kernel's types, even where it is not used. */
		is_capture ? "inline string cgroupname = \"-\";\n" : "",
		has_cgroup(backend) ? cgroup_tests : no_cgroup_tests);
}

static bool is_as_recorded(const struct backend *backend)
{
	return backend->saved_provider && saved_of(backend)->is_same_script;
}

bool is_replay_of_incident(const struct backend *backend)
{
	return backend->saved_provider && setup_is_of_incident(saved_of(backend)->setup);
}

void tool_setting_apply(struct compile_request *request, const struct backend *backend)
{
	bool is_live = !backend->system->record_command;
	struct source *library = request->sources;

	library->text = library_text(backend, is_live);
	library->length = strlen(library->text);
	if (backend->saved_provider)
		saved_of(backend)->is_for_tool = true;
	/* A probe that a file lacks may well have fired. A tool says which it can do without. */
	if (!is_live && !is_as_recorded(backend))
		request->options->zdefs = false;
}
