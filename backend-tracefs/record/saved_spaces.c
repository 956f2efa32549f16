#include "backend-tracefs/record/saved_spaces.h"

#include "backend-tracefs/process/spaces.h"
#include "backend-tracefs/record/mapping_log.h"
#include "backend-tracefs/user/sysroot.h"
#include "dcore/base/text.h"

struct saved_file {
	struct object *object; /* not open unless the sysroot has it */
	enum sysroot_match match;
	bool has_build_id, was_reported;
};

struct saved_spaces {
	struct sysroot sysroot;
	struct saved_host *host;
	struct table files;		   /* by build id and path */
	struct table by_number, by_object; /* of pointers to those */
	struct table spaces;		   /* of struct space *, by id */
	bool has_reported_age;

	/* The stack of the firing that comes next. */
	struct unwind_guess guess;
	struct user_state state;
	struct strbuf stack;
	uint64_t frames[MOST_USER_FRAMES];
};

struct saved_spaces *saved_spaces_create(const char *folder, struct saved_host *host,
					 struct diag *diag)
{
	struct saved_spaces *spaces = xcalloc(1, sizeof(*spaces));

	spaces->host = host;
	spaces->files = TABLE_OF(struct saved_file);
	spaces->by_number = spaces->by_object = TABLE_OF(struct saved_file *);
	spaces->spaces = TABLE_OF(struct space *);
	if (sysroot_init(&spaces->sysroot, folder, diag) == 0)
		return spaces;
	saved_spaces_free(spaces);
	return NULL;
}

void saved_spaces_free(struct saved_spaces *spaces)
{
	struct saved_file *file;
	struct space **space;

	if (!spaces)
		return;
	table_each(space, &spaces->spaces)
		space_free(*space);
	table_each(file, &spaces->files)
		object_free(file->object);
	table_free(&spaces->spaces);
	table_free(&spaces->files);
	table_free(&spaces->by_number);
	table_free(&spaces->by_object);
	sysroot_free(&spaces->sysroot);
	strbuf_free(&spaces->stack);
	free(spaces);
}

static void file_under(struct table *table, uint64_t key, struct saved_file *file)
{
	*(struct saved_file **)table_insert(table, &key, sizeof(key), NULL) = file;
}

static struct saved_file *find_file(const struct table *table, uint64_t key)
{
	struct saved_file **file = table_find(table, &key, sizeof(key));

	return file ? *file : NULL;
}

static struct space *find_space(const struct saved_spaces *spaces, uint64_t id)
{
	struct space **space = table_find(&spaces->spaces, &id, sizeof(id));

	return space ? *space : NULL;
}

static void take_file(struct saved_spaces *spaces, struct cursor *cursor)
{
	uint64_t number = wire_take(cursor);
	const char *path = wire_take_text(cursor), *build_id = wire_take_text(cursor);
	autofree char *key = xasprintf("%s %s", build_id, path);

	if (cursor->has_failed)
		return;

	struct saved_file *file = table_insert(&spaces->files, key, strlen(key), NULL);

	if (!file->object) {
		file->object = object_create(path, 0);
		file->has_build_id = *build_id;
		/* The vDSO is in no sysroot, and is never stripped. */
		file->was_reported = *path != '/';
		file->match = *path == '/' ? sysroot_open(&spaces->sysroot, file->object, build_id)
					   : SYSROOT_LACKS_FILE;
		file_under(&spaces->by_object, (uintptr_t)file->object, file);
	}
	file_under(&spaces->by_number, number, file);
}

/* Stripping may move code within its file, so the recording has the address that it is linked at.
 */
static uint64_t offset_of(const struct mapping *mapping, uint64_t address)
{
	vec_each(segment, &mapping->object->segments)
		if ((segment->p_flags & PF_X) && address < segment->p_vaddr + segment->p_memsz &&
		    segment->p_vaddr < address + (mapping->end - mapping->start))
			return address - segment->p_vaddr + segment->p_offset;
	return UINT64_MAX;
}

static void take_mapping(struct saved_spaces *spaces, struct cursor *cursor)
{
	uint64_t id = wire_take(cursor);
	struct mapping mapping = { .start = wire_take(cursor), .is_code = true };

	mapping.end = mapping.start + wire_take(cursor);

	struct saved_file *file = find_file(&spaces->by_number, wire_take(cursor));
	uint64_t address = wire_take(cursor);

	if (cursor->has_failed)
		return;
	if (file) {
		mapping.object = file->object;
		mapping.offset = offset_of(&mapping, address);
	}

	struct space **space = table_insert(&spaces->spaces, &id, sizeof(id), NULL);

	*space = *space ?: space_create(0);
	space_map(*space, mapping);
}

static void take_stack(struct saved_spaces *spaces, struct cursor *cursor)
{
	unsigned machine = wire_take_below(cursor, EM_NUM);
	bool is_narrow = wire_take(cursor) == sizeof(uint32_t);
	struct frame frame = { instruction_set_find(machine, is_narrow ? 4 : 8),
			       .state = &spaces->state };
	uint64_t flags = wire_take(cursor);
	size_t later_frames = wire_take_below(cursor, MOST_USER_FRAMES);

	frame.was_interrupted = flags & STACK_WAS_INTERRUPTED;
	frame.has_lost_stack = flags & STACK_POINTER_IS_LOST;
	for (size_t i = 0, count = wire_take_below(cursor, MOST_REGISTERS + 1); i < count; i++)
		frame.registers[i] = wire_take_signed(cursor);
	frame.stack_start = wire_take(cursor);

	struct span bytes = wire_take_bytes(cursor);

	strbuf_truncate(&spaces->stack, 0);
	strbuf_add(&spaces->stack, bytes.at, span_length(bytes));
	spaces->state = (struct user_state){
		is_narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.stack = (const uint8_t *)spaces->stack.bytes,
		spaces->stack.length,
	};
	spaces->guess = (struct unwind_guess){ frame.code && !cursor->has_failed, later_frames,
					       .frame = frame };
}

void saved_spaces_take(struct saved_spaces *spaces, enum entry_kind kind, struct cursor *cursor)
{
	if (kind == ENTRY_FILE)
		take_file(spaces, cursor);
	else if (kind == ENTRY_MAPPING)
		take_mapping(spaces, cursor);
	else
		take_stack(spaces, cursor);
}

static void report(const struct saved_spaces *spaces, struct saved_file *file,
		   struct printer *printer)
{
	const char *folder = spaces->sysroot.folder, *path = file->object->path;
	STRBUF(text);
	STRBUF(safe);

	if (!file->has_build_id)
		strbuf_printf(&text, "%s had no build id, so no file in %s is used for it", path,
			      folder);
	else if (file->match == SYSROOT_HAS_OTHER_BUILD)
		strbuf_printf(&text,
			      "%s%s has another build id than the file that ran, and is not used",
			      folder, path);
	else
		strbuf_printf(&text, "%s has no file with the build id of %s", folder, path);
	if (spaces->sysroot.is_too_large)
		strbuf_printf(&text, " (only %d files were searched)", MOST_SYSROOT_FILES);
	text_escape(&safe, text.bytes, text.length);
	printer->notice(printer, safe.bytes);
	file->was_reported = true;
}

void saved_spaces_name(struct saved_spaces *spaces, uint64_t id, uint64_t address,
		       struct printer *printer)
{
	const struct space *space = find_space(spaces, id);
	const struct mapping *mapping = space ? space_find(space, address) : NULL;
	struct saved_file *file =
		mapping ? find_file(&spaces->by_object, (uintptr_t)mapping->object) : NULL;
	struct symbol_name *name = saved_host_name(spaces->host, id, address);
	struct symbol_name own = space_name(space, address);

	if (own.function || (own.module && !name->function && !name->offset))
		*name = own;
	/* A file that is not there does not matter where the traced machine had the names. */
	if (file && !file->was_reported && file->match != SYSROOT_HAS_FILE &&
	    (!name->function || (file->match == SYSROOT_HAS_OTHER_BUILD && file->has_build_id)))
		report(spaces, file, printer);
	if (name->module && !name->function && !spaces->files.count && !spaces->has_reported_age) {
		printer->notice(printer, "the recording is too old to have the build ids that "
					 "--sysroot needs");
		spaces->has_reported_age = true;
	}
}

static void correct_answers(struct saved_firing *saved)
{
	vec_each(answer, &saved->answers) {
		if (answer->question != FACT_UCALLER && answer->question != FACT_USTACKDEPTH)
			continue;

		const char *failure = user_stack_fact(saved->firing.ustack, answer->question,
						      &answer->value.integer);

		answer->kind = failure ? ANSWER_FAILURE : ANSWER_NUMBER;
		if (failure)
			answer->value.text = failure;
	}
}

/* The walk here stops at a file that the sysroot lacks, which the traced machine got through. */
static bool adds_nothing(struct stack_trace own, struct stack_trace saved)
{
	return own.frames[own.depth - 1] == FRAME_MORE && own.depth <= saved.depth &&
	       !memcmp(own.frames, saved.frames, (own.depth - 1) * sizeof(*own.frames));
}

void saved_spaces_unwind(struct saved_spaces *spaces, struct saved_firing *firing,
			 struct printer *printer)
{
	struct frame *frame = &spaces->guess.frame;
	bool has_stack = spaces->guess.is_present;

	spaces->guess.is_present = false;
	if (!firing || !has_stack)
		return;

	const struct answer *id = answer_find(&firing->answers, FACT_ADDRESS_SPACE, 0);
	const struct space *space =
		id && id->kind == ANSWER_NUMBER ? find_space(spaces, id->value.integer) : NULL;
	struct stack_trace saved = firing->firing.ustack;
	size_t depth = saved.depth - spaces->guess.later_frames;

	if (!space || spaces->guess.later_frames >= saved.depth || depth >= MOST_USER_FRAMES ||
	    saved.frames[depth - 1] != frame->registers[frame->code->program_counter])
		return;
	memcpy(spaces->frames, saved.frames, depth * sizeof(*saved.frames));

	struct stack_trace own = { spaces->frames,
				   unwind_from(space, *frame, spaces->frames, depth) };

	if (adds_nothing(own, saved))
		return;
	for (size_t i = depth; i < own.depth; i++)
		saved_spaces_name(spaces, id->value.integer, own.frames[i], printer);
	firing->firing.ustack = own;
	correct_answers(firing);
}
