# The extractor of docs.bash.

# Follows the shell's quoting through a line. Returns whether the command goes on.
function continues(line,    i, letter) {
	for (i = 1; i <= length(line); i++) {
		letter = substr(line, i, 1)
		if (letter == "\\" && quote != "'" && ++i > length(line))
			return 1
		if (letter == "#" && !quote && substr(line, i - 1, 1) == " ")
			break
		if (letter == quote)
			quote = ""
		else if (!quote && (letter == "'" || letter == "\""))
			quote = letter
		else if (!quote)
			bare = bare letter
	}
	return quote != ""
}

function write(text, path) {
	print text >> path
	close(path)
}

function end_command(    name, page) {
	sink = ""
	if (bare ~ /[ =\[](FILE|TOOL|PROGRAM|COMMAND|FLAG|NAME)|\[/)
		return
	name = sprintf("found/%03d", ++count)
	page = FILENAME
	sub(/.*\/\.\.\//, "", page)
	write(command, name ".sh")
	write(page ":" first_line, name ".place")
	if (has_output)
		sink = name ".expected"
}

# Its examples are the output of `make tool-examples`, and its help looks like code.
FILENAME ~ /tools-reference/ { next }

FNR == 1 { is_fenced = 0; sink = "" }
/^```/ { is_fenced = !is_fenced; sink = ""; next }
!is_fenced && !/^    / { if (NF) sink = ""; next }

{ line = is_fenced ? $0 : substr($0, 5) }

is_open {
	command = command "\n" line
	if (!(is_open = continues(line)))
		end_command()
	next
}

line ~ /^([$#] )?(sudo |ssh board |[A-Z_]+=[^ ]+ |[a-z].* \| )?(build\/bin\/)?dtracefs [^ ]/ {
	has_output = line ~ /^\$ /
	sub(/^([$#] )?(sudo )?(build\/bin\/)?/, "", line)
	command = line
	first_line = FNR
	bare = ""
	if (!(is_open = continues(line)))
		end_command()
	next
}

line ~ /^\/\* [a-z_-]+\.d \*\/$/ { sink = $2 }
sink { write(line, sink) }
