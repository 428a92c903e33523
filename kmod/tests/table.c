// SPDX-License-Identifier: GPL-2.0
/* The table of targets. katra.ko exports nothing, so this has its own copy of the code. */
#include <kunit/test.h>
#include <linux/kthread.h>

#include "../targets.c"

#define CAPACITY 8
#define NR_TASKS 32

struct fixture {
	struct katra_targets table;
	struct task_struct *tasks[NR_TASKS];
	unsigned long rounds;
};

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	int i;

	test->priv = f;
	for (i = 0; f && i < NR_TASKS; i++) {
		f->tasks[i] = kunit_kzalloc(test, sizeof(struct task_struct), GFP_KERNEL);
		if (!f->tasks[i])
			return -ENOMEM;
	}
	return f ? katra_targets_init(&f->table, CAPACITY) : -ENOMEM;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (f)
		katra_targets_destroy(&f->table);
}

static struct katra_task *add(struct fixture *f, int i, bool member)
{
	return katra_targets_add(&f->table, f->tasks[i], 100 + i, 100, member);
}

static struct katra_task *find(struct fixture *f, int i)
{
	return katra_targets_find(&f->table, f->tasks[i]);
}

static void holds_exactly_its_capacity(struct kunit *test)
{
	struct fixture *f = test->priv;
	int i;

	for (i = 0; i < NR_TASKS; i++)
		KUNIT_ASSERT_EQ(test, !!add(f, i, true), i < CAPACITY);
	for (i = 0; i < NR_TASKS; i++)
		KUNIT_EXPECT_EQ(test, find(f, i) ? find(f, i)->tid : 0, i < CAPACITY ? 100 + i : 0);
	KUNIT_EXPECT_EQ(test, f->table.alive, CAPACITY);
	KUNIT_EXPECT_PTR_EQ(test, add(f, 3, true), find(f, 3));

	katra_targets_remove(&f->table, find(f, 3));
	KUNIT_EXPECT_NULL(test, find(f, 3));
	KUNIT_EXPECT_NOT_NULL(test, add(f, CAPACITY, true));
}

static void membership_is_never_taken_back(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_FALSE(test, add(f, 0, false)->member);
	KUNIT_EXPECT_TRUE(test, add(f, 0, true)->member);
	KUNIT_EXPECT_TRUE(test, add(f, 0, false)->member);
	KUNIT_EXPECT_EQ(test, f->table.alive, 1);
}

static void a_reused_entry_is_clean(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct katra_task *entry = add(f, 0, true);

	entry->dropped = true;
	entry->named = true;
	entry->open_spans = 1;
	entry->blocked_time = 1;
	katra_targets_remove(&f->table, entry);
	KUNIT_ASSERT_PTR_EQ(test, add(f, 1, false), entry);
	KUNIT_EXPECT_FALSE(test, entry->member || entry->dropped || entry->named || entry->exited);
	KUNIT_EXPECT_FALSE(test, entry->open_spans || entry->blocked_time);
}

static void each_task_is_counted_out_once(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->tasks[2]->flags = PF_EXITING;
	add(f, 0, true);
	add(f, 1, true);
	add(f, 2, true);
	KUNIT_EXPECT_EQ(test, f->table.alive, 2);
	katra_targets_exit(&f->table, find(f, 0));
	katra_targets_exit(&f->table, find(f, 0));
	katra_targets_remove(&f->table, find(f, 0));
	KUNIT_EXPECT_EQ(test, f->table.alive, 1);
	katra_targets_remove(&f->table, find(f, 1));
	katra_targets_remove(&f->table, find(f, 2));
	KUNIT_EXPECT_EQ(test, f->table.alive, 0);
}

static void a_dropped_task_counts_again_once_readmitted(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct katra_task *entry = add(f, 0, true);

	katra_targets_readmit(&f->table, entry);
	KUNIT_EXPECT_EQ(test, f->table.alive, 1);
	katra_targets_drop(&f->table, entry);
	KUNIT_EXPECT_EQ(test, f->table.alive, 0);
	katra_targets_readmit(&f->table, entry);
	KUNIT_EXPECT_EQ(test, f->table.alive, 1);
	KUNIT_EXPECT_FALSE(test, entry->dropped);

	katra_targets_drop(&f->table, entry);
	f->tasks[0]->flags = PF_EXITING;
	katra_targets_readmit(&f->table, entry);
	KUNIT_EXPECT_EQ(test, f->table.alive, 0);
}

/* Moves the one free entry from chain to chain. */
static int churn(void *data)
{
	struct fixture *f = data;

	while (!kthread_should_stop()) {
		int i = CAPACITY - 1 + f->rounds % (NR_TASKS - CAPACITY);

		katra_targets_remove(&f->table, add(f, i, true));
		WRITE_ONCE(f->rounds, f->rounds + 1);
		cond_resched();
	}
	return 0;
}

static void reuse_hides_no_task_from_a_reader(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct task_struct *writer;
	unsigned int i, missed = 0;

	for (i = 0; i < CAPACITY - 1; i++)
		add(f, i, true);
	writer = kthread_run(churn, f, "katra-churn");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, writer);
	while (READ_ONCE(f->rounds) < 5000) {
		for (i = 0; i < CAPACITY - 1; i++)
			missed += !find(f, i);
		missed += !!find(f, NR_TASKS - 1);
		cond_resched();
	}
	kthread_stop(writer);
	KUNIT_EXPECT_EQ(test, missed, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(holds_exactly_its_capacity),
	KUNIT_CASE(membership_is_never_taken_back),
	KUNIT_CASE(a_reused_entry_is_clean),
	KUNIT_CASE(each_task_is_counted_out_once),
	KUNIT_CASE(a_dropped_task_counts_again_once_readmitted),
	KUNIT_CASE(reuse_hides_no_task_from_a_reader),
	{}
};

static struct kunit_suite table_suite = {
	.name = "katra_targets",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(table_suite);
