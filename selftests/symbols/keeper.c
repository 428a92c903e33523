// SPDX-License-Identifier: MIT
/*
 * usage: keeper TRACE PID MODULE ROOM [COMMAND...] <OFFSETS
 *
 * Does with names what the recorder does, without needing the kernel module. It writes a sample at
 * each offset of MODULE, a path as PID sees it or "[jit]". Then it runs COMMAND, and then it names
 * the addresses. PID 0 is this process. With a ROOM of 0 it stops as a killed recorder does.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/module.h"
#include "code/symbols/keep.h"
#include "code/symbols/naming.h"
#include "trace/reader.h"
#include "trace/writer.h"

static uint64_t write_module(struct held_files *held, struct ktr_writer *writer, uint32_t pid,
			     const char *path)
{
	static const enum ktr_module_type types[] = { KTR_MODULE_ELF, KTR_MODULE_PE,
						      KTR_MODULE_JIT };
	char *seen = xasprintf("/proc/%u/root%s", pid, path);
	struct modules modules = { 0 };
	struct module *module =
		strcmp(path, "[jit]") ?
			module_of_descriptor(&modules, open(seen, O_RDONLY | O_CLOEXEC), path) :
			module_of_jit(&modules, pid);
	uint64_t key;

	if (!module)
		errx(1, "%s is no module", path);
	module->public.pid = pid;
	held_add(held, &module->public);
	key = ktr_write_module(writer, path, module->id, types[module->public.type]);
	modules_free(&modules);
	free(seen);
	return key;
}

static void write_samples(struct ktr_writer *writer, uint64_t module)
{
	union ktr_payload payload = { .as_named.value = NS_PER_MS };
	struct ktr_event event = { .tid = 1,
				   .origin = KTR_FROM_RECORDER,
				   .kind = KATRA_KIND_STACK_SAMPLE,
				   .payload_type = KATRA_PAYLOAD_NAMED,
				   .payload = &payload };
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		struct ktr_address address = { module, strtoull(line, NULL, 0) };

		event.time += NS_PER_MS;
		payload.as_named.key = ktr_write_stack(writer, &address, 1, true);
		ktr_write_event(writer, &event);
	}
}

static void run(char **command)
{
	int status;
	pid_t pid;

	if (posix_spawnp(&pid, command[0], NULL, NULL, command, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", command[0]);
}

static void tell(const char *text)
{
	warnx("%s", text);
}

int main(int argc, char **argv)
{
	struct keeping keeping = { .tell = tell };
	struct ktr_symbols addresses = { 0 };
	struct ktr_writer *writer;
	struct ktr_file *file;
	struct error error;

	if (!strcmp(argv[0], NAMER_PROGRAM))
		return namer_main();
	if (argc < 5)
		errx(2, "usage: keeper TRACE PID MODULE ROOM [COMMAND...] <OFFSETS");
	keeping.held = held_new();
	keeping.room = strtoull(argv[4], NULL, 0);
	file = ktr_file_start(open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
			      argv[1], NULL);
	writer = ktr_writer_new(ktr_file_sink, file);
	ktr_writer_collect(writer, &addresses);
	write_samples(writer,
		      write_module(keeping.held, writer,
				   strtoul(argv[2], NULL, 0) ?: (uint32_t)getpid(), argv[3]));
	ktr_writer_free(writer);
	if (argv[5])
		run(argv + 5);
	if (!keeping.room)
		_exit(0);
	keep_names(file, &addresses, &keeping);
	symbols_free(&addresses);
	held_free(keeping.held);
	if (ktr_file_finish(file, NULL, &error))
		errx(1, "%s", error.text);
	return 0;
}
