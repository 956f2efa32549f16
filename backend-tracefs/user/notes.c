#include "backend-tracefs/user/notes.h"

#include <string.h>

#define NOTE_OWNER "stapsdt"

enum {
	NOTE_TYPE = 3
};

/* Each is a word in the file. Three strings follow. */
struct note_start {
	uint64_t address, base, semaphore;
};

static const char *with_hyphens(struct arena *arena, const char *name)
{
	char *copy = arena_strdup(arena, name), *out = copy;

	for (; *name; name++) {
		bool is_pair = name[0] == '_' && name[1] == '_';

		*out++ = is_pair ? '-' : *name;
		name += is_pair;
	}
	*out = '\0';
	return copy;
}

/* `base` is where the section that the note measures from is now, or 0. */
static void add_note(struct object *object, const char *bytes, size_t size, uint64_t base,
		     probe_note_list *notes)
{
	const char *texts[3], *end = bytes + size;
	struct note_start start = { 0 };
	size_t word = object_word_size(object);

	if (size < 3 * word)
		return;
	memcpy(&start.address, bytes, word);
	memcpy(&start.base, bytes + word, word);
	memcpy(&start.semaphore, bytes + 2 * word, word);
	bytes += 3 * word;
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		texts[i] = bytes;
		bytes = memchr(bytes, '\0', end - bytes);
		if (!bytes++)
			return;
	}

	uint64_t shift = base && start.base ? base - start.base : 0;

	vec_push(notes, (struct probe_note){ start.address + shift,
					     start.semaphore ? start.semaphore + shift : 0,
					     with_hyphens(&object->arena, texts[0]),
					     with_hyphens(&object->arena, texts[1]), texts[2] });
}

void object_probe_notes(struct object *object, probe_note_list *notes)
{
	GElf_Shdr header;
	Elf_Scn *section = object_section(object, ".note.stapsdt", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	uint64_t base =
		data && object_section(object, ".stapsdt.base", &header) ? header.sh_addr : 0;
	size_t owner, body;
	GElf_Nhdr note;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &body));) {
		const char *bytes = data->d_buf;

		if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)))
			add_note(object, bytes + body, note.n_descsz, base, notes);
	}
}
