// SPDX-License-Identifier: MIT
#include "foreign.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "suffix.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/text.h"

#define UNPACK "unpack it first, with: "
#define NEEDS_TRACE "katra needs the .ktr file that katra record writes"
/* Less than this could be the start of a trace that was cut short. */
#define SHORTEST 8U
#define MAGIC(at, bytes) at, bytes, sizeof(bytes) - 1

struct kind {
	const char *name;
	const char *advice;
	const char *command; /* ends the advice; the file's name follows it */
	const char *suffix; /* without which that command refuses a file */
};

static const struct {
	size_t offset;
	const char *magic;
	size_t length;
	struct kind kind;
} binaries[] = {
	{ MAGIC(0, "\x1f\x8b"), { "compressed with gzip", UNPACK, "gzip -dk", "gz" } },
	{ MAGIC(0, "\x28\xb5\x2f\xfd"), { "compressed with zstd", UNPACK, "zstd -d", "zst" } },
	/* pzstd begins with a frame that readers skip. */
	{ MAGIC(0, "\x50\x2a\x4d\x18"), { "compressed with zstd", UNPACK, "zstd -d", "zst" } },
	{ MAGIC(0, "\3757zXZ\0"), { "compressed with xz", UNPACK, "xz -dk", "xz" } },
	{ MAGIC(0, "BZh"), { "compressed with bzip2", UNPACK, "bzip2 -dk" } },
	{ MAGIC(0, "\x04\x22\x4d\x18"), { "compressed with lz4", UNPACK, "lz4 -dm", "lz4" } },
	{ MAGIC(0, "PK\3\4"), { "a zip archive", UNPACK, "unzip" } },
	{ MAGIC(0, "7z\xbc\xaf\x27\x1c"), { "a 7z archive", UNPACK, "7z x" } },
	{ MAGIC(0, "Rar!\x1a\x07"), { "a RAR archive", UNPACK, "unrar x" } },
	{ MAGIC(257, "ustar"), { "a tar archive", UNPACK, "tar -xf" } },
	{ MAGIC(0, "PERFILE2"), { "a recording of perf", "read it with: ", "perf report -i" } },
	{ MAGIC(0, "\177ELF"),
	  { "a program or a core dump", "to record a program, run: ", "katra record --" } },
	{ MAGIC(0, "\x89KTR"),
	  { "a trace that was changed in transit, as if it were text",
	    "copy it again as a binary file, or in a zip archive" } },
};

static const struct kind compressed_tar = { "a compressed tar archive", UNPACK, "tar -xf" };
static const struct kind perfetto = { "a Perfetto trace",
				      "open it at ui.perfetto.dev; " NEEDS_TRACE };
static const struct kind dump = { "a memory dump of VMA or D3D12MA",
				  "show it with: ", "katra mem" };
static const struct kind mangohud = { "a MangoHud log, which has frame times but not their causes",
				      "record the game with: katra record -- ./game" };
static const struct kind catapult = { "a trace in Catapult's JSON",
				      "open it at ui.perfetto.dev; " NEEDS_TRACE };
static const struct kind presentmon = { "a table of frames, from PresentMon or katra export",
					"open it in a spreadsheet; " NEEDS_TRACE };
static const struct kind page = {
	"a web page", "open it in a browser; if it should be a trace, download that again"
};
static const struct kind pointer = { "a pointer to a file in Git LFS",
				     "fetch the file with: git lfs pull" };

/* Patterns for fnmatch(), over what plain_text() leaves. */
static const struct {
	const char *pattern;
	const struct kind *kind;
} texts[] = {
	{ "<!doctypehtml*", &page },
	{ "<html*", &page },
	{ "*{\"General\":{*", &dump },
	{ "*\"Total\":{*", &dump },
	{ "*\"Stats\":{*", &dump },
	{ "*\"Suballocations\":*", &dump },
	{ "{*\"traceEvents\":*", &catapult },
	{ "\\[{*\"ph\":*", &catapult },
	{ "fps?frametime*", &mangohud },
	{ "*frametime*cpu_load*", &mangohud },
	{ "*cpu_load*frametime*", &mangohud },
	{ "*0.1%MinFPS*", &mangohud },
	{ "Application*SwapChainAddress*", &presentmon },
	{ "\"Application*SwapChainAddress*", &presentmon },
	/* CapFrameX puts comments first. */
	{ "//*Application?ProcessID?SwapChainAddress*", &presentmon },
	{ "versionhttps://git-lfs*", &pointer },
};

/* Only the visible ASCII, so that neither layout, a byte order mark nor UTF-16 hides a word. */
static void plain_text(const struct head *head, char *text)
{
	for (size_t i = 0; i < head->length; i++)
		if (head->bytes[i] > ' ' && head->bytes[i] <= '~')
			*text++ = head->bytes[i];
	*text = '\0';
}

/*
 * It has no magic number: it is a row of packets, each the byte 10 and a length. Text can start
 * like that too, but has no byte as low as the tags of a packet's first fields.
 */
static bool is_perfetto(const struct head *head)
{
	const uint8_t *bytes = (const uint8_t *)head->bytes;
	bool binary = false;
	size_t at = 0;

	for (size_t i = 0; i < head->length; i++)
		binary |= bytes[i] && bytes[i] < '\t';
	while (at < head->length && bytes[at] == '\n') {
		size_t size = 0;

		for (unsigned int shift = 0; ++at < head->length && shift < 28; shift += 7) {
			size |= (size_t)(bytes[at] & 0x7f) << shift;
			if (bytes[at] < 0x80)
				break;
		}
		at += 1 + size;
	}
	return binary && at >= head->length;
}

static bool named_as_tar(const char *path)
{
	return !fnmatch("*.tar.*", basename(path), FNM_CASEFOLD) ||
	       !fnmatch("*.t[gx]z", path, FNM_CASEFOLD);
}

static const struct kind *recognise(const struct head *head, const char *path)
{
	char text[HEAD_BYTES + 1];

	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		const struct kind *kind = &binaries[i].kind;

		if (head->length < MAX(binaries[i].offset + binaries[i].length, SHORTEST) ||
		    memcmp(head->bytes + binaries[i].offset, binaries[i].magic,
			   binaries[i].length) != 0)
			continue;
		return strstr(kind->name, "compressed") && named_as_tar(path) ? &compressed_tar :
										kind;
	}
	if (is_perfetto(head))
		return &perfetto;
	plain_text(head, text);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!fnmatch(texts[i].pattern, text, FNM_CASEFOLD))
			return texts[i].kind;
	return NULL;
}

int refuse_foreign(const struct head *head, const char *path, bool dump_wanted, struct error *error)
{
	const struct kind *kind = recognise(head, path);
	const char *file = is_device_path(path) ? "FILE" : path;
	char *renamed = NULL, *word;

	if (!kind || (kind == &dump && dump_wanted))
		return 0;
	if (kind->suffix && file == path && strcmp(suffix_of(path), kind->suffix) != 0)
		renamed = xasprintf("%s.%s", path, kind->suffix);
	word = shell_word(renamed ?: file);
	error_format(error, "cannot read %s: it is %s; %s%s%s%s%s%s%s", path, kind->name,
		     renamed ? "rename it to " : "", renamed ? word : "", renamed ? " and " : "",
		     kind->advice, kind->command ?: "", kind->command ? " " : "",
		     kind->command ? word : "");
	free(word);
	free(renamed);
	return -1;
}
