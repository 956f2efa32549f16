/*
 * perfetto_reader.c - reads the packets twice, as text is read: first to learn the events, CPUs and
 * threads, then to write each event to the spill file as a record.
 */
#include "backend-tracefs/offline/perfetto/perfetto_reader.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/offline/perfetto/importer.h"
#include "backend-tracefs/offline/perfetto/packets.h"

/* Field numbers of TracePacket and of the messages in it. */
enum {
	PACKET_BUNDLE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_SEQUENCE = 10,
	PACKET_INTERNED = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_FTRACE_STATS = 34,
	PACKET_TRACE_STATS = 35,
	PACKET_STATE_CLEARED = 41,
	PACKET_FOLLOWS_LOSS = 42,
	PACKET_SYSTEM_INFO = 45,
	PACKET_IS_FIRST = 87,
	PACKET_MACHINE = 98,
	INTERNED_SYMBOL = 26,
	SYMBOL_ID = 1,
	SYMBOL_NAME = 2,
	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	PROCESS_PID = 1,
	PROCESS_COMMAND = 3,
	PROCESS_COMMAND_IS_COMM = 9,
	THREAD_TID = 1,
	THREAD_NAME = 2,
	THREAD_TGID = 3,
	INFO_UTSNAME = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4,
	STATS_PHASE = 1,
	STATS_CPU = 2,
	CPU_OVERRUN = 3,
	CPU_COMMIT_OVERRUN = 4,
	CPU_DROPPED = 8,
	TRACE_STATS_BUFFER = 1,
	BUFFER_OVERWRITTEN = 3,
	BUFFER_DISCARDED = 18,
};

enum {
	FLAG_STATE_CLEARED = 1,
	PHASE_START = 1,
	PHASE_END = 2,
	BYTES_EXAMINED = 64,
	DAMAGES_SHOWN = 5,
	PROGRESS_STEP = 64, /* packets */
};

/* Packets of events that are not the kernel's. */
static const struct {
	uint32_t id;
	const char *name;
} other_events[] = {
	{ 11, "track events" }, { 37, "heap profiles" },  { 39, "Android logs" },
	{ 66, "CPU samples" },	{ 76, "frame timeline" }, { PACKET_MACHINE, "other machines" },
};

struct passes {
	struct importer importer;
	uint64_t kernel_losses[PHASE_END + 1]; /* by phase */
	uint64_t other_counts[COUNT_OF(other_events)];
	bool was_cut_off; /* Perfetto's buffer filled up */
	uint64_t damage_count;
};

struct packet {
	struct proto_field content; /* the one that is of use, if any */
	struct span interned;
	uint32_t sequence;
	bool clears_state, follows_loss, is_first, is_foreign;
};

/* A text may start with a newline too, but it has no other control characters. */
bool perfetto_recognises(const struct input_file *file)
{
	if (!file->size || *file->bytes != '\n')
		return false;

	struct cursor rest = wire_cursor(file->bytes + 1, file->size - 1);
	uint64_t size = wire_take(&rest);
	bool is_cut = size > span_length(rest.rest), is_binary = false;
	struct cursor packet = proto_open(is_cut ? rest.rest : cursor_bytes(&rest, size));

	for (size_t i = 0; i < MIN(file->size, BYTES_EXAMINED); i++)
		is_binary |= file->bytes[i] < ' ' &&
			     (!file->bytes[i] || !strchr("\t\n\r\033", file->bytes[i]));
	for (struct proto_field field; proto_next(&packet, &field);)
		continue;
	return is_binary && (!packet.has_failed || is_cut);
}

static bool parse_packet(struct passes *passes, struct span message, struct packet *packet)
{
	struct cursor cursor = proto_open(message);

	*packet = (struct packet){ .interned = span_of("") };
	for (struct proto_field field; proto_next(&cursor, &field);) {
		if (field.id == PACKET_INTERNED)
			packet->interned = field.bytes;
		else if (field.has_bytes)
			packet->content = field;
		else if (field.id == PACKET_SEQUENCE)
			packet->sequence = field.number;
		packet->clears_state |=
			(field.id == PACKET_SEQUENCE_FLAGS || field.id == PACKET_STATE_CLEARED) &&
			(field.number & FLAG_STATE_CLEARED);
		packet->follows_loss |= field.id == PACKET_FOLLOWS_LOSS && field.number;
		packet->is_first |= field.id == PACKET_IS_FIRST && field.number;
		packet->is_foreign |= field.id == PACKET_MACHINE && field.number;
	}
	for (size_t i = 0; !passes->importer.spill && i < COUNT_OF(other_events); i++)
		passes->other_counts[i] +=
			other_events[i].id ==
			(packet->is_foreign ? PACKET_MACHINE : packet->content.id);
	return !cursor.has_failed;
}

static void list_thread(struct capture_file *capture, int32_t tid, int32_t tgid, struct span name)
{
	struct listed_thread *thread = &capture_thread(capture, tid)->thread;

	thread->tgid = thread->tgid ?: MAX(tgid, 0);
	if (!thread->name && !span_is_empty(name))
		capture_name_thread(capture, tid, name);
}

/* An id that is used again keeps its first entry, since a list is of the capture's start. */
static void read_process_tree(struct capture_file *capture, struct span tree)
{
	proto_each(process, tree, TREE_PROCESS) {
		int32_t pid = (int32_t)proto_number(process, PROCESS_PID);

		list_thread(capture, pid, pid,
			    proto_number(process, PROCESS_COMMAND_IS_COMM)
				    ? proto_bytes(process, PROCESS_COMMAND)
				    : span_of(""));
	}
	proto_each(thread, tree, TREE_THREAD)
		list_thread(capture, (int32_t)proto_number(thread, THREAD_TID),
			    (int32_t)proto_number(thread, THREAD_TGID),
			    proto_bytes(thread, THREAD_NAME));
}

static const char *copy_text(struct capture_file *capture, struct span text)
{
	return span_is_empty(text) ? NULL
				   : arena_strndup(&capture->arena, text.at, span_length(text));
}

/* The trace has no format files, so only the release says what a state of 64 means. */
static void read_utsname(struct importer *importer, struct span utsname)
{
	struct capture_file *capture = importer->capture;
	struct span release = proto_bytes(utsname, UTSNAME_RELEASE);
	uint64_t major, minor;

	capture->recording.catalog->machine =
		copy_text(capture, proto_bytes(utsname, UTSNAME_MACHINE));
	capture_name_kernel(capture, release);
	if (span_take_digits(&release, 10, &major) && span_take(&release, ".") &&
	    span_take_digits(&release, 10, &minor))
		importer->has_old_states |= major < 4 || (major == 4 && minor < 14);
}

static void read_kernel_stats(struct passes *passes, struct span stats)
{
	uint64_t phase = proto_number(stats, STATS_PHASE), lost = 0;

	proto_each(cpu, stats, STATS_CPU)
		lost += proto_number(cpu, CPU_OVERRUN) + proto_number(cpu, CPU_COMMIT_OVERRUN) +
			proto_number(cpu, CPU_DROPPED);
	if (phase < COUNT_OF(passes->kernel_losses))
		passes->kernel_losses[phase] = lost;
}

static void learn(struct passes *passes, const struct proto_field *content)
{
	struct importer *importer = &passes->importer;

	switch (content->id) {
	case PACKET_PROCESS_TREE:
		read_process_tree(importer->capture, content->bytes);
		break;
	case PACKET_SYSTEM_INFO:
		read_utsname(importer, proto_bytes(content->bytes, INFO_UTSNAME));
		break;
	case PACKET_FTRACE_STATS:
		read_kernel_stats(passes, content->bytes);
		break;
	case PACKET_TRACE_STATS:
		proto_each(buffer, content->bytes, TRACE_STATS_BUFFER) {
			importer->was_overwritten |= proto_number(buffer, BUFFER_OVERWRITTEN) > 0;
			passes->was_cut_off |= proto_number(buffer, BUFFER_DISCARDED) > 0;
		}
	}
}

/* `sequence` is NULL for all of them. */
static void note_loss(struct importer *importer, struct sequence *sequence)
{
	struct cpu_stream *stream;
	struct sequence *each;

	table_each(stream, &importer->streams)
		if (!sequence || stream->sequence == sequence->id)
			stream_note_loss(importer, stream);
	if (sequence)
		table_free(&sequence->symbols);
	else
		table_each(each, &importer->sequences)
			table_free(&each->symbols);
}

static void intern_symbols(struct importer *importer, struct sequence *sequence,
			   const struct packet *packet)
{
	if (packet->clears_state)
		table_free(&sequence->symbols);
	proto_each(symbol, packet->interned, INTERNED_SYMBOL) {
		uint64_t id = proto_number(symbol, SYMBOL_ID);
		struct span name = proto_bytes(symbol, SYMBOL_NAME);

		*(const char **)table_insert(&sequence->symbols, &id, sizeof(id), NULL) =
			event_kinds_keep(&importer->kinds, span_take_until(&name, '\n'));
		importer->has_symbols = true;
	}
}

/* Only a writer of bundles is kept. NULL for another, and if there are too many. */
static struct sequence *sequence_of(struct importer *importer, const struct packet *packet)
{
	struct table *sequences = &importer->sequences;
	struct sequence *sequence = table_find(sequences, &packet->sequence, sizeof(uint32_t));

	if (sequence || packet->content.id != PACKET_BUNDLE || sequences->count == MAX_CPUS)
		return sequence;
	sequence = table_insert(sequences, &packet->sequence, sizeof(uint32_t), NULL);
	*sequence = (struct sequence){ packet->sequence, sequences->count - 1,
				       .symbols = TABLE_OF(const char *) };
	return sequence;
}

/* Returns false if it is damaged. Every sequence's first packet claims to follow a loss. */
static bool read_packet(struct passes *passes, struct span message)
{
	struct importer *importer = &passes->importer;
	struct packet packet;

	if (!parse_packet(passes, message, &packet))
		return false;
	if (packet.is_foreign)
		return true;
	if (!importer->spill)
		learn(passes, &packet.content);

	struct sequence *sequence = sequence_of(importer, &packet);

	if (!sequence)
		return packet.content.id != PACKET_BUNDLE;
	sequence->has_its_start |= packet.is_first;
	if (packet.follows_loss && sequence->has_bundles)
		note_loss(importer, sequence);
	intern_symbols(importer, sequence, &packet);
	if (packet.content.id != PACKET_BUNDLE)
		return true;
	sequence->has_bundles = true;
	return bundle_read(importer, sequence, packet.content.bytes);
}

/* A packet that is not understood could have been any CPU's. */
static void note_damage(struct passes *passes, size_t offset, const char *problem)
{
	struct importer *importer = &passes->importer;
	struct capture_file *capture = importer->capture;

	note_loss(importer, NULL);
	importer->has_losses = true;
	if (importer->spill)
		return;
	if (!passes->damage_count++)
		diag_fail(&capture->damage, "%s is damaged: the packet at byte %zu %s",
			  capture->file.name, offset, problem);
	else if (passes->damage_count <= DAMAGES_SHOWN)
		diag_note(&capture->damage, NO_LOC, "the packet at byte %zu %s", offset, problem);
}

static int read_packets(struct passes *passes)
{
	struct importer *importer = &passes->importer;
	const struct input_file *file = &importer->capture->file;
	struct packet_reader reader = { .file = file };
	enum packet_status status;
	struct span packet;

	for (size_t i = 0; !diag_failed(importer->diag) &&
			   (status = packets_next(&reader, &packet)) != PACKETS_ENDED;
	     i++) {
		if (i % PROGRESS_STEP == 0)
			input_file_note_progress(
				file, (!!importer->spill + (double)reader.offset / file->size) / 2,
				importer->diag);
		if (status == PACKET_DAMAGED)
			note_damage(passes, reader.offset, reader.problem);
		else if (!read_packet(passes, packet))
			note_damage(passes, reader.offset, "is corrupt, and is partly left out");
	}
	packets_free(&reader);
	return diag_failed(importer->diag) ? -1 : 0;
}

static void start_again(struct importer *importer)
{
	struct sequence *sequence;
	struct cpu_stream *stream;
	const struct thread_facts *facts;

	table_each(sequence, &importer->sequences) {
		sequence->has_bundles = false;
		table_free(&sequence->symbols);
	}
	table_each(stream, &importer->streams) {
		stream->has_begun = stream->follows_loss = false;
		stream->running = NOTHING_KNOWN;
	}
	table_each(facts, &importer->capture->threads)
		if (facts->thread.name &&
		    !table_find(&importer->names.by_tid, &facts->thread.tid, sizeof(int32_t)))
			thread_names_note(&importer->names, facts->thread.tid, 0,
					  span_of(facts->thread.name));
	thread_names_end_learning(&importer->names);
}

static void warn(const struct passes *passes)
{
	const struct importer *importer = &passes->importer;
	const uint64_t *losses = passes->kernel_losses;
	const char *doubt = task_state_doubt(&importer->formats.state_clues);
	STRBUF(undecoded);
	STRBUF(others);

	event_kinds_list_undecoded(&importer->kinds, &undecoded);
	for (size_t i = 0; i < COUNT_OF(other_events); i++)
		if (passes->other_counts[i])
			strbuf_printf(&others, "%s%s %" PRIu64, others.length ? ", " : "",
				      other_events[i].name, passes->other_counts[i]);
	if (undecoded.length)
		capture_warn(importer->capture,
			     "these events fire, but their fields are not decoded: %s",
			     undecoded.bytes);
	if (others.length)
		capture_warn(importer->capture, "these packets are not read: %s", others.bytes);
	if (losses[PHASE_END] > losses[PHASE_START])
		capture_warn(importer->capture,
			     "the kernel lost %" PRIu64 " events while it was recorded",
			     losses[PHASE_END] - losses[PHASE_START]);
	if (doubt)
		capture_warn(importer->capture, "%s", doubt);
}

static void remove_replaced_fields(struct importer *importer)
{
	STRBUF(names);

	replaced_fields_remove(&importer->kinds.replaced,
			       !importer->has_losses && !importer->was_overwritten,
			       &importer->formats, &names);
	if (names.length)
		capture_warn(
			importer->capture,
			"these fields are left out, since Perfetto changes a void * or a dev_t "
			"and they could be one: %s",
			names.bytes);
}

static int convert(struct passes *passes)
{
	struct importer *importer = &passes->importer;
	struct capture_file *capture = importer->capture;
	struct strbuf *kallsyms = &importer->formats.symbols.kallsyms;

	if (read_packets(passes) < 0)
		return -1;
	if (!importer->formats.list.count && diag_failed(&capture->damage))
		return diag_forward(importer->diag, &capture->damage);
	if (!importer->formats.list.count)
		return diag_fail(importer->diag,
				 "%s is a Perfetto trace with no ftrace events; record it with the "
				 "data source linux.ftrace",
				 capture->file.name);
	remove_replaced_fields(importer);
	text_formats_publish(&importer->formats, &capture->catalog, &capture->arena);
	importer->spill = spill_create(importer->stream_ids.items, importer->stream_ids.count,
				       importer->diag);
	start_again(importer);
	if (!importer->spill || read_packets(passes) < 0)
		return -1;
	if (passes->was_cut_off)
		note_loss(importer, NULL);
	if (spill_finish(importer->spill, importer->diag) < 0)
		return -1;
	text_symbols_finish(&importer->formats.symbols);
	capture->recording.kallsyms = copy_text(capture, span_of(strbuf_text(kallsyms)));
	capture->recording.kallsyms_size = kallsyms->length;
	warn(passes);
	return diag_failed(importer->diag) ? -1 : 0;
}

static void importer_free(struct importer *importer)
{
	struct sequence *sequence;

	table_each(sequence, &importer->sequences)
		table_free(&sequence->symbols);
	table_free(&importer->sequences);
	table_free(&importer->streams);
	vec_free(&importer->stream_ids);
	text_formats_free(&importer->formats);
	event_kinds_free(&importer->kinds);
	thread_names_free(&importer->names);
	strbuf_free(&importer->record);
}

struct format_reader *perfetto_reader_open(struct capture_file *capture, struct diag *diag)
{
	struct passes passes = { .importer = {
					 .capture = capture,
					 .diag = diag,
					 .names.by_tid = TABLE_OF(struct dated_name),
					 .sequences = TABLE_OF(struct sequence),
					 .streams = TABLE_OF(struct cpu_stream),
				 } };
	struct importer *importer = &passes.importer;

	capture->recording.format = "Perfetto trace";
	capture->recording.lacks.flags = "Perfetto does not say what ran in an interrupt";
	text_formats_init(&importer->formats);
	event_kinds_init(&importer->kinds);

	bool is_converted = convert(&passes) == 0;
	struct format_reader *reader = importer->spill ? spill_reader(importer->spill) : NULL;

	importer_free(importer);
	if (reader && !is_converted)
		reader->close(reader);
	return is_converted ? reader : NULL;
}
