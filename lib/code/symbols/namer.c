// SPDX-License-Identifier: MIT
/* The process that names the addresses of one module. It replies with the quickest names first. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "code/symbols/demangle.h"
#include "code/symbols/elf_names.h"
#include "code/symbols/files.h"
#include "code/symbols/finder.h"
#include "code/symbols/naming.h"
#include "code/symbols/pdb.h"
#include "code/symbols/pe_names.h"
#include "code/symbols/perf_map.h"
#include "code/symbols/symbolizer.h"
#include "util/clock.h"
#include "util/files.h"

/* The game comes first, but on a busy machine a namer still gets a tenth of a CPU. */
#define BACKGROUND_NICE 10
/* In /proc/self/statm, counting from 0. */
#define DATA_FIELD 5

/*
 * A damaged file can send a library or a tool round in circles, while the user may have allowed
 * minutes for a download. Each process gets several times the CPU that sound files would take.
 */
#define CPU_BASE_S 3
#define BYTES_PER_CPU_S (4U << 20)
#define ADDRESSES_PER_CPU_S 2000

struct namer {
	struct job job;
	struct sources sources;
	size_t read; /* how many of the sources */
	bool *sent; /* for each address */
	uint64_t bytes; /* of the sources */
	bool whole_table;
	int debug; /* the first source with debug information, or -1 */
};

/* The budget is on top of what is in use, which under a sanitizer is terabytes. */
static void limit_memory(uint64_t budget)
{
	char line[256], *at = line;
	struct rlimit limit;
	uint64_t pages = 0;

	if (!read_line("/proc/self/statm", line, sizeof(line)) || getrlimit(RLIMIT_DATA, &limit))
		return;
	for (int i = 0; i <= DATA_FIELD; i++)
		pages = strtoull(at, &at, 10);
	limit.rlim_cur = MIN(limit.rlim_cur, pages * getpagesize() + budget);
	setrlimit(RLIMIT_DATA, &limit);
}

static uint64_t cpu_seconds(const struct namer *namer)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_S + CPU_BASE_S +
	       namer->bytes / BYTES_PER_CPU_S + namer->job.offsets.count / ADDRESSES_PER_CPU_S;
}

static void limit_cpu(uint64_t seconds)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_CPU, &limit))
		return;
	limit.rlim_cur = MIN(limit.rlim_max, seconds);
	setrlimit(RLIMIT_CPU, &limit);
}

static void restrain(const struct job_settings *settings)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	limit_memory(settings->memory);
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	if (settings->in_background)
		setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), BACKGROUND_NICE));
}

static void send_functions(struct namer *namer)
{
	struct job *job = &namer->job;

	for (size_t i = 0; i < job->offsets.count; i++) {
		if (job->functions[i] && !namer->sent[i])
			reply_name(job, i, &(struct ktr_location){ job->functions[i] }, 1);
		namer->sent[i] = job->functions[i];
	}
	fflush(job->out);
}

/* These two return whether the file has debug information. */
static bool read_elf_tables(struct namer *namer, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool debug = elf_has_dwarf(elf);

	elf_read_symbols(&namer->job, elf);
	elf_end(elf);
	return debug;
}

static bool read_pe_tables(struct namer *namer, int fd)
{
	struct job *job = &namer->job;
	struct binary binary;
	bool debug;

	if (!binary_open(&binary, fd))
		return is_pdb(fd);
	debug = binary.module->has_dwarf;
	namer->whole_table |= pe_read_symbols(job, binary.module);
	pe_read_exports(job, binary.module);
	binary_close(&binary);
	demangle_microsoft(job->functions, job->offsets.count);
	return debug;
}

static void read_new_tables(struct namer *namer)
{
	for (; namer->read < namer->sources.count; namer->read++) {
		int fd = namer->sources.files[namer->read].fd;
		struct stat status;
		bool debug;

		namer->bytes += fstat(fd, &status) ? 0 : status.st_size;
		limit_cpu(cpu_seconds(namer));
		debug = (namer->job.module.type == KTR_MODULE_PE ? read_pe_tables :
								   read_elf_tables)(namer, fd);
		if (debug && namer->debug < 0)
			namer->debug = fd;
		send_functions(namer);
	}
}

static void read_debug_information(struct namer *namer)
{
	struct job *job = &namer->job;
	Elf *elf;

	if (is_pdb(namer->debug)) {
		pdb_read_names(job, namer->debug);
	} else if (job->module.type == KTR_MODULE_PE) {
		symbolize(job, namer->debug, -1,
			  namer->whole_table ? NAMES_FROM_DWARF_AND_TABLE : NAMES_FROM_DWARF);
	} else {
		elf = elf_begin(namer->debug, ELF_C_READ_MMAP, NULL);
		dwarf_read_names(job, elf, namer->debug);
		elf_end(elf);
	}
}

/* Returns false if it has left debug information for later. */
static bool name_file(struct namer *namer)
{
	const struct job_settings *settings = &namer->job.settings;
	struct sources *sources = &namer->sources;

	elf_version(EV_CURRENT);
	find_module(sources);
	read_new_tables(namer);
	if (namer->debug < 0) {
		limit_cpu(RLIM_INFINITY);
		find_debug_files(sources);
		read_new_tables(namer);
	}
	if (settings->tables_only && (namer->debug >= 0 || settings->debuginfod))
		return false;
	if (namer->debug < 0) {
		limit_cpu(RLIM_INFINITY);
		find_on_server(sources);
		read_new_tables(namer);
	}
	if (namer->debug >= 0)
		read_debug_information(namer);
	else if (sources->refusal)
		reply_note(&namer->job, "%s", sources->refusal);
	return true;
}

static void name_jit_code(struct namer *namer)
{
	int fd = perf_map_open(&namer->job);
	FILE *map = fd < 0 ? NULL : fdopen(fd, "r");

	if (!map)
		return;
	perf_map_read(&namer->job, map);
	fclose(map);
	send_functions(namer);
}

static bool read_job(struct job *job)
{
	off_t size = lseek(STDIN_FILENO, 0, SEEK_END);
	const uint8_t *bytes = mmap(NULL, MAX(size, 0), PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);

	return bytes != MAP_FAILED && job_unpack(job, (struct byte_range){ bytes, bytes + size });
}

int namer_main(void)
{
	static struct namer namer = { .sources.job = &namer.job, .debug = -1 };
	enum reply end = REPLY_FINISHED;

	prctl(PR_SET_NAME, NAMER_PROGRAM);
	if (!read_job(&namer.job))
		return EXIT_FAILURE;
	restrain(&namer.job.settings);
	namer.job.out = stdout;
	namer.sent = xcalloc(namer.job.offsets.count, sizeof(*namer.sent));
	if (namer.job.module.type == KTR_MODULE_JIT)
		name_jit_code(&namer);
	else if (!name_file(&namer))
		end = REPLY_MORE;
	reply_end(&namer.job,
		  end == REPLY_FINISHED && namer.job.unfinished ? REPLY_UNFINISHED : end);
	return EXIT_SUCCESS;
}
