#include "viz/text/json_text.h"

#include "dcore/base/text.h"

void json_add_text(struct strbuf *out, const char *text, size_t length)
{
	strbuf_putc(out, '"');
	for (size_t i = 0, size; i < length; i += size ?: 1) {
		unsigned char byte = text[i];

		size = text_character_length(text + i, length - i);
		if (!size)
			strbuf_printf(out, "\\\\%03o", byte);
		else if (byte == '"' || byte == '\\' || byte == '\n')
			strbuf_printf(out, "\\%c", byte == '\n' ? 'n' : byte);
		else if (byte < ' ' || byte == 0x7f)
			strbuf_printf(out, "\\u%04x", byte);
		else if (byte == 0xc2 && (unsigned char)text[i + 1] < 0xa0)
			strbuf_printf(out, "\\u%04x", (unsigned char)text[i + 1]);
		else
			strbuf_add(out, text + i, size);
	}
	strbuf_putc(out, '"');
}
