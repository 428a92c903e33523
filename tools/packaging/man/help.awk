# SPDX-License-Identifier: MIT
# Turns a command's --help into scdoc. A line that starts with two spaces and a dash begins an
# option, whose text follows after two more spaces and goes on in the lines indented further.

function escaped(text) {
	sub(/^ +/, "", text)
	gsub(/[\\*_]/, "\\\\&", text)
	if (text ~ /^[-.#;|:`[]/)
		text = "\\" text
	return text
}

function section(name) {
	if (name != current)
		printf "\n# %s\n\n", name
	current = name
}

sub(/^usage: /, "") {
	section("SYNOPSIS")
	print escaped($0)
	next
}

/^$/ {
	in_option = 0
	print
	next
}

/^  -/ {
	section("OPTIONS")
	line = substr($0, 3)
	end = index(line "  ", "  ")
	printf "\n*%s*\n", escaped(substr(line, 1, end - 1))
	if (end < length(line))
		print "\t" escaped(substr(line, end))
	in_option = 1
	next
}

# "name: ..." starts an item of a list, which keeps its own line.
in_option && /^   / {
	print (/^ +[a-z]+: / ? "\n\t" : "\t") escaped($0)
	next
}

{
	if (current == "SYNOPSIS" && !/^ /)
		section("DESCRIPTION")
	print (/^ / || in_option ? "\n" : "") escaped($0)
	in_option = 0
}
