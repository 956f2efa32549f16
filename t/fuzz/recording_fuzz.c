/* recording_fuzz.c - any bytes, read as a capture of whatever format, to the last field. */
#include "backend-tracefs/offline/input/capture_file.h"
#include "t/unit/recording_dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	/* Not through a mapping, where the sanitizer would miss a read past the end. */
	struct input_file file = { .name = "input", .bytes = bytes, .size = size, .fd = -1 };
	STRBUF(dump);
	DIAG(diag);
	struct recording *recording = capture_read(&file, &diag);

	if (!recording) {
		if (!diag_failed(&diag))
			abort();
		return 0;
	}
	recording->list_threads(recording);
	recording_dump(recording, &dump);
	recording->close(recording);
	return 0;
}
