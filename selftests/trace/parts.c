// SPDX-License-Identifier: MIT
/* The small parts under the recorder: its hash table, its clock and its reading of a lane. */
#include <dlfcn.h>
#include <kselftest_harness.h>
#include <linux/audit.h>

#include "record/drain/lane.h"
#include "record/drain/timebase.h"
#include "trace/strings.h"
#include "trace/syscalls.h"
#include "util/map.h"

TEST(a_map_agrees_with_an_array)
{
	static char *plain[500];
	unsigned int seed = 1;
	struct map map = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < 200000; i++) {
		size_t key = rand_r(&seed) % ARRAY_SIZE(plain);
		char *value = rand_r(&seed) % 2 ? (char *)plain + i % 1000 : NULL;

		ASSERT_EQ(plain[key],
			  value ? map_put(&map, key << 32, value) : map_remove(&map, key << 32));
		count += !!value - !!plain[key];
		plain[key] = value;
		ASSERT_EQ(count, map.count);
	}
	map_clear(&map, NULL);
}

TEST(texts_in_use_outlast_the_budget)
{
	struct string_table table = { .budget = 4096 };

	string_table_add(&table, 1, 4, 0, "ke", 2);
	EXPECT_EQ(NULL, string_table_get(&table, 1));
	string_table_add(&table, 1, 4, 2, "pt", 2);
	for (uint64_t key = 2; key < 1000; key++) {
		string_table_add(&table, key, 4, 0, "once", 4);
		ASSERT_STREQ("kept", string_table_get(&table, 1) ?: "");
	}
	EXPECT_EQ(NULL, string_table_get(&table, 2));
	EXPECT_GT(100, table.young.count + table.old.count);
	string_table_clear(&table);
}

/* libseccomp keeps tables of its own. Either side may know the newest calls alone. */
TEST(syscalls_have_the_names_that_libseccomp_gives)
{
	static const struct {
		const char *arch;
		bool compat;
		uint32_t token;
	} abis[] = {
		{ "x86_64", false, AUDIT_ARCH_X86_64 },
		{ "x86_64", true, AUDIT_ARCH_I386 },
		{ "aarch64", false, AUDIT_ARCH_AARCH64 },
	};
	const int last_in_linux_6_1 = 450;
	void *library = dlopen("libseccomp.so.2", RTLD_NOW);
	char *(*resolve)(uint32_t token, int number);

	ASSERT_NE(NULL, library);
	resolve = dlsym(library, "seccomp_syscall_resolve_num_arch");
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++) {
		enum ktr_syscall_abi abi = ktr_syscall_abi(abis[i].arch, abis[i].compat);

		for (int number = 0; number <= last_in_linux_6_1; number++) {
			char *name = resolve(abis[i].token, number);

			EXPECT_STREQ(name ?: "", ktr_syscall_name(abi, number) ?: "");
			free(name);
		}
		EXPECT_EQ(NULL, ktr_syscall_name(abi, -1));
		EXPECT_EQ(NULL, ktr_syscall_name(abi, KTR_SYSCALL_NUMBERS));
	}
	EXPECT_EQ(NULL, ktr_syscall_name(ktr_syscall_abi("aarch64", true), 0));
	EXPECT_EQ(NULL, ktr_syscall_name(ktr_syscall_abi("riscv64", false), 0));
}

/* A 2.6 GHz counter, whose pairs are off by up to a microsecond. */
static struct katra_clock_pair pair_at(uint64_t ms, unsigned int *seed)
{
	return (struct katra_clock_pair){ .time = 5000 + ms * 2600000,
					  .monotonic_ns =
						  (7 + ms) * NS_PER_MS + rand_r(seed) % 1000 };
}

TEST(the_clock_follows_its_pairs_and_notices_a_break)
{
	struct timebase base = { 0 };
	unsigned int seed = 1;
	struct katra_clock_pair pair = pair_at(0, &seed);
	uint64_t ms, last_ns = 0;

	timebase_reset(&base, &pair);
	for (ms = 10; ms < 100000; ms += 10) {
		uint64_t watermark, ns;

		pair = pair_at(ms, &seed);
		ASSERT_TRUE(timebase_update(&base, &pair));
		watermark = timebase_watermark(&base, NS_PER_MS);
		ns = timebase_ns(&base, pair_at(ms - 5, &seed).time);
		ASSERT_GT(1100, llabs((long long)(ns - (2 + ms) * NS_PER_MS)));
		ASSERT_LE(last_ns, timebase_ns(&base, base.line.anchor + 1));
		last_ns = timebase_ns(&base, watermark);
		timebase_advance(&base, watermark);
	}
	pair = pair_at(ms, &seed);
	pair.time += 2600000000;
	EXPECT_FALSE(timebase_update(&base, &pair));
	pair.time = 17;
	EXPECT_FALSE(timebase_update(&base, &pair));
}

#define LANE_BYTES 4096

/* clang-format off */
FIXTURE(lane) {
	uint64_t data[LANE_BYTES / 8];
	struct katra_lane_head head;
	uint32_t tail;
	struct lane lane;
};
FIXTURE_TEARDOWN(lane) {}
/* clang-format on */

/* Its indices are about to overflow, 40 bytes before its end. */
FIXTURE_SETUP(lane)
{
	self->head.head = -40;
	self->lane = (struct lane){ .tail = -40,
				    .size = LANE_BYTES,
				    .data = (char *)self->data,
				    .shared_head = &self->head,
				    .shared_tail = &self->tail };
}

static void append(FIXTURE_DATA(lane) * self, uint32_t word, uint64_t time, uint32_t advance)
{
	self->data[self->head.head % LANE_BYTES / 8] = word;
	self->data[(self->head.head / 8 + 1) % ARRAY_SIZE(self->data)] = time;
	self->head.head += advance;
}

#define SOUND KATRA_WORD(1, 0, 0, 0, 32, 0)

TEST_F(lane, wraps_over_a_pad)
{
	union ktr_record record;

	append(self, SOUND, 1, 32);
	append(self, KATRA_KIND_PAD, 0, 8);
	append(self, SOUND, 2, 32);
	lane_refresh(&self->lane);
	for (uint64_t time = 1; time <= 2; time++) {
		ASSERT_TRUE(lane_peek(&self->lane, 10));
		lane_take(&self->lane, &record);
		EXPECT_EQ(time, record.header.time);
	}
	EXPECT_FALSE(lane_peek(&self->lane, 10));
	EXPECT_EQ(0, self->lane.damaged);
}

TEST_F(lane, counts_damage_and_resumes_at_the_head)
{
	static const struct {
		uint32_t word, time, advance;
	} bad[] = {
		{ KATRA_WORD(1, 0, 0, 0, 64, 0), 1, 64 }, /* over the lane's end */
		{ 0, 1, 32 },
		{ SOUND, 1, 24 }, /* over the head */
		{ SOUND, 11, 32 }, /* from the future */
		{ KATRA_WORD(1, 0, 0, KATRA_PAYLOAD_FILE, 32, 0), 1, 32 },
		{ KATRA_KIND_PAD, 1, 32 },
		{ SOUND, 1, 2 * LANE_BYTES },
		{ SOUND, 1, -8 },
		{ SOUND, 1, 33 },
	};
	union ktr_record record;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		append(self, bad[i].word, bad[i].time, bad[i].advance);
		lane_refresh(&self->lane);
		EXPECT_FALSE(lane_peek(&self->lane, 10));
		EXPECT_EQ(i + 1, self->lane.damaged);

		append(self, SOUND, 5, 32);
		lane_refresh(&self->lane);
		ASSERT_TRUE(lane_peek(&self->lane, 10));
		lane_take(&self->lane, &record);
		EXPECT_EQ(5, record.header.time);
	}
}

TEST_HARNESS_MAIN
