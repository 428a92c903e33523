// SPDX-License-Identifier: GPL-2.0
/* The permission rules, on credentials made for the purpose. */
#include <kunit/test.h>

#include "../owner.c"

#define ALICE 1000
#define BOB 1001

struct fixture {
	struct katra_owner owner;
	struct cred cred;
	struct user_namespace sandbox, nested;
};

static void become(struct cred *cred, uid_t id)
{
	memset(cred, 0, sizeof(*cred));
	cred->uid = KUIDT_INIT(id);
	cred->euid = cred->uid;
	cred->suid = cred->uid;
	cred->gid = KGIDT_INIT(id);
	cred->egid = cred->gid;
	cred->sgid = cred->gid;
	cred->user_ns = &init_user_ns;
}

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	f->sandbox.parent = &init_user_ns;
	f->sandbox.owner = KUIDT_INIT(ALICE);
	f->nested.parent = &f->sandbox;
	f->nested.owner = KUIDT_INIT(100000);
	become(&f->cred, ALICE);
	katra_owner_init(&f->owner, &f->cred, false);
	test->priv = f;
	return 0;
}

#define EXPECT_RIGHTS(f, name, record) do { \
	KUNIT_EXPECT_EQ(test, katra_owner_may_name(&(f)->owner, &(f)->cred), name); \
	KUNIT_EXPECT_EQ(test, katra_owner_may_record(&(f)->owner, &(f)->cred), record); \
} while (0)

#define EXPECT_WITH(f, field, value, name) do { \
	become(&(f)->cred, ALICE); \
	(f)->cred.field = value; \
	EXPECT_RIGHTS(f, name, false); \
} while (0)

static void every_id_must_be_the_owners(struct kunit *test)
{
	struct fixture *f = test->priv;

	EXPECT_RIGHTS(f, true, true);
	EXPECT_WITH(f, uid, KUIDT_INIT(BOB), false);
	EXPECT_WITH(f, euid, GLOBAL_ROOT_UID, false);
	EXPECT_WITH(f, suid, GLOBAL_ROOT_UID, true);
	EXPECT_WITH(f, gid, KGIDT_INIT(BOB), true);
	EXPECT_WITH(f, egid, KGIDT_INIT(BOB), true);
	EXPECT_WITH(f, sgid, KGIDT_INIT(BOB), true);
}

static void a_target_has_no_capability_that_the_owner_lacks(struct kunit *test)
{
	struct fixture *f = test->priv;

	cap_raise(f->cred.cap_permitted, CAP_SYS_NICE);
	EXPECT_RIGHTS(f, true, false);
	katra_owner_init(&f->owner, &f->cred, false);
	EXPECT_RIGHTS(f, true, true);
	cap_raise(f->cred.cap_permitted, CAP_BPF);
	EXPECT_RIGHTS(f, true, false);
}

static void capabilities_in_a_sandbox_count_for_neither_side(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->cred.user_ns = &f->sandbox;
	f->cred.cap_permitted = CAP_FULL_SET;
	EXPECT_RIGHTS(f, true, true);
	katra_owner_init(&f->owner, &f->cred, false);
	f->cred.user_ns = &init_user_ns;
	EXPECT_RIGHTS(f, true, false);
}

static void privilege_sees_everyone(struct kunit *test)
{
	struct fixture *f = test->priv;

	katra_owner_init(&f->owner, &f->cred, true);
	become(&f->cred, BOB);
	f->cred.cap_permitted = CAP_FULL_SET;
	EXPECT_RIGHTS(f, true, true);
}

static void the_maker_of_a_namespace_pays_for_its_ids(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, __kuid_val(f->owner.account), ALICE);
	become(&f->cred, 100001);
	f->cred.user_ns = &f->nested;
	katra_owner_init(&f->owner, &f->cred, false);
	KUNIT_EXPECT_EQ(test, __kuid_val(f->owner.account), ALICE);
	KUNIT_EXPECT_EQ(test, __kuid_val(f->owner.uid), 100001);
}

static void a_stack_is_read_by_the_rule_of_ptrace(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct cred *reader = kunit_kzalloc(test, sizeof(*reader), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, reader);
	become(reader, ALICE);
	KUNIT_EXPECT_TRUE(test, katra_may_read(reader, &f->cred));
	cap_raise(f->cred.cap_permitted, CAP_NET_RAW);
	KUNIT_EXPECT_FALSE(test, katra_may_read(reader, &f->cred));

	f->cred.user_ns = &f->nested;
	KUNIT_EXPECT_TRUE(test, katra_may_read(reader, &f->cred));
	f->sandbox.owner = KUIDT_INIT(BOB);
	KUNIT_EXPECT_FALSE(test, katra_may_read(reader, &f->cred));

	become(&f->cred, ALICE);
	reader->user_ns = &f->sandbox;
	KUNIT_EXPECT_FALSE(test, katra_may_read(reader, &f->cred));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_id_must_be_the_owners),
	KUNIT_CASE(a_target_has_no_capability_that_the_owner_lacks),
	KUNIT_CASE(capabilities_in_a_sandbox_count_for_neither_side),
	KUNIT_CASE(a_stack_is_read_by_the_rule_of_ptrace),
	KUNIT_CASE(privilege_sees_everyone),
	KUNIT_CASE(the_maker_of_a_namespace_pays_for_its_ids),
	{}
};

static struct kunit_suite rules_suite = {
	.name = "katra_permissions",
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(rules_suite);
