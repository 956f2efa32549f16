#include "backend-tracefs/offline/text/perf_frames.h"

#include <inttypes.h>
#include <stdio.h>

#include "backend-tracefs/offline/text/perf_lines.h"

#define KERNEL_HALF (UINT64_C(0xff) << 56)

static struct span last_part(struct span path)
{
	const char *slash = span_is_empty(path) ? NULL : memrchr(path.at, '/', span_length(path));

	return (struct span){ slash ? slash + 1 : path.at, path.end };
}

/* What a process has mapped that is no file. */
static bool is_process_area(struct span name)
{
	static const char *const areas[] = { "[vdso", "[vsyscall", "[vvar",    "[stack",   "[heap",
					     "[anon", "[uprobes",  "[vectors", "[sigpage", "[JIT" };

	for (size_t i = 0; i < COUNT_OF(areas); i++)
		if (span_starts_with(name, areas[i]))
			return true;
	return false;
}

/* "[kernel.kallsyms]", "/boot/vmlinux-6.1", "[ext4]" or "/lib/modules/.../ext4.ko.xz" */
static bool is_in_kernel(const struct perf_frame *frame, struct span *module)
{
	struct span name = last_part(frame->path), rest;

	*module = (struct span){ 0 };
	if (span_is_empty(name))
		return frame->address >= KERNEL_HALF;
	if (span_starts_with(name, "[kernel.") || span_starts_with(name, "vmlinux"))
		return true;
	if (span_find_after(name, ".ko", &rest) && (span_is_empty(rest) || *rest.at == '.')) {
		*module = (struct span){ name.at, rest.at - strlen(".ko") };
		return true;
	}
	if (is_process_area(name) || !span_take(&name, "[") || !span_drop_suffix(&name, "]"))
		return frame->address >= KERNEL_HALF && !is_process_area(name);
	*module = name;
	return true;
}

static uint64_t place_user_frame(struct perf_frames *frames, struct capture_file *capture,
				 const struct perf_frame *frame)
{
	struct span module = last_part(frame->path);
	struct strbuf *key = &frames->key;
	bool is_new;

	strbuf_truncate(key, 0);
	strbuf_add(key, module.at, span_length(module));
	strbuf_putc(key, '\0');
	strbuf_add(key, frame->function.at, span_length(frame->function));

	uint64_t *start = table_insert(&frames->user_symbols, key->bytes, key->length, &is_new);

	if (is_new) {
		const char *text = arena_copy(&capture->arena, key->bytes, key->length + 1);

		*start = user_symbol_address(capture->recording.user_symbols.count);
		vec_push(&capture->recording.user_symbols,
			 (struct listed_symbol){ *text ? text : NULL,
						 text + span_length(module) + 1 });
	}
	return *start + (frame->offset < SYMBOL_ROOM ? frame->offset : 0);
}

static void add_frame(struct perf_frames *frames, struct conversion *conversion,
		      struct perf_frame frame)
{
	struct span module;
	/* A broken chain goes on with any numbers. */
	bool is_kernel =
		frames->kernel_depth == frames->addresses.count && is_in_kernel(&frame, &module);
	char number[sizeof("0xffffffffffffffff")];

	frames->kernel_depth += is_kernel;
	if (span_is_empty(frame.function)) {
		if (is_kernel && frame.address >= KERNEL_HALF) {
			vec_push(&frames->addresses, frame.address);
			return;
		}
		snprintf(number, sizeof(number), "0x%" PRIx64, frame.address);
		frame.function = span_of(number);
		frame.offset = 0;
	}
	vec_push(&frames->addresses,
		 is_kernel ? text_symbols_place(&conversion->formats.symbols, frame.function,
						module, frame.offset)
			   : place_user_frame(frames, conversion->capture, &frame));
}

/* `-F +srcline` puts a line under each frame. */
static bool is_source_line(struct span line, bool has_tabs)
{
	return has_tabs && span_starts_with(line, " ");
}

/* An inlined function is in the file of the next frame that is not. */
static struct span path_of_inlined(struct span lines, bool has_tabs)
{
	struct perf_frame frame;

	while (!span_is_empty(lines)) {
		struct span line = take_line(&lines);

		if (!is_source_line(line, has_tabs) && perf_parse_frame(line, &frame) &&
		    !frame.is_inlined)
			return frame.has_path_column ? frame.path
						     : (struct span){ line.at, line.at };
	}
	return lines;
}

bool perf_frames_read(struct perf_frames *frames, struct conversion *conversion, struct span lines)
{
	bool has_tabs = span_starts_with(lines, "\t");
	struct span inlined_path = { 0 };
	struct perf_frame frame;

	frames->addresses.count = frames->kernel_depth = 0;
	while (!span_is_empty(lines)) {
		struct span line = take_line(&lines);

		if (is_source_line(line, has_tabs))
			continue;
		if (span_length(line) > MAX_LINE_LENGTH || !perf_parse_frame(line, &frame))
			return false;
		if (frame.is_inlined && (!inlined_path.at || inlined_path.at < line.at))
			inlined_path = path_of_inlined(lines, has_tabs);
		if (frame.is_inlined)
			frame.path = inlined_path;
		add_frame(frames, conversion, frame);
	}
	return true;
}

void perf_frames_free(struct perf_frames *frames)
{
	table_free(&frames->user_symbols);
	vec_free(&frames->addresses);
	strbuf_free(&frames->key);
}
