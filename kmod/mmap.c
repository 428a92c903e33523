// SPDX-License-Identifier: GPL-2.0
/* Who may map what, and who may write to it. */
#include <linux/fs.h>

#include "client.h"
#include "compat.h"
#include "stacks/stacks.h"

/* A mapping keeps its session's memory charged to the owner. */
static void ring_vm_open(struct vm_area_struct *vma)
{
	struct katra_session *session = vma->vm_private_data;

	kref_get(&session->ref);
}

static void ring_vm_close(struct vm_area_struct *vma)
{
	katra_session_put(vma->vm_private_data);
}

static const struct vm_operations_struct ring_vm_ops = {
	.open = ring_vm_open,
	.close = ring_vm_close,
};

/* While such a mapping exists, a lane can fill without anyone waking the recorder. */
static void mute_vm_open(struct vm_area_struct *vma)
{
	struct katra_session *session = vma->vm_private_data;

	ring_vm_open(vma);
	atomic_inc(&session->mute_mappings);
	/* Pairs with katra_session_arm(): that sees the count, or this finds the bell armed. */
	smp_mb__after_atomic();
	katra_bell_ring(&session->bell);
}

static void mute_vm_close(struct vm_area_struct *vma)
{
	struct katra_session *session = vma->vm_private_data;

	atomic_dec(&session->mute_mappings);
	ring_vm_close(vma);
}

static const struct vm_operations_struct mute_vm_ops = {
	.open = mute_vm_open,
	.close = mute_vm_close,
};

static vm_fault_t waking_vm_fault(struct vm_fault *vmf)
{
	struct katra_session *session = vmf->vma->vm_private_data;

	return katra_ring_fault(&session->user, vmf,
				vmf->pgoff - (KATRA_MAP_WAKING_BODY >> PAGE_SHIFT));
}

static const struct vm_operations_struct waking_vm_ops = {
	.open = ring_vm_open,
	.close = ring_vm_close,
	.fault = waking_vm_fault,
};

/* Without these the core would take the mapping for anonymous memory. */
static const struct vm_operations_struct control_vm_ops = {};

static int forbid_writing(struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE);
	return 0;
}

/* This one is inherited: a forked child reads it before it knows that it has forked. */
static int map_control(struct katra_client *client, struct vm_area_struct *vma)
{
	int ret = vma_pages(vma) == 1 ? forbid_writing(vma) : -EINVAL;

	if (!ret)
		ret = vm_insert_page(vma, vma->vm_start, client->control);
	if (ret)
		return ret;
	vma->vm_ops = &control_vm_ops;
	mutex_lock(&katra_lock);
	client->waiting = true;
	mutex_unlock(&katra_lock);
	return 0;
}

static void open_mapping(struct katra_session *session, struct vm_area_struct *vma,
			 const struct vm_operations_struct *ops)
{
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTDUMP);
	vma->vm_private_data = session;
	vma->vm_ops = ops;
	ops->open(vma);
}

/* The only body that can be written is the user ring's, by a program. */
static int map_ring(struct katra_session *session, struct katra_ring_memory *ring,
		    struct vm_area_struct *vma, bool body, bool writable)
{
	int ret = writable ? 0 : forbid_writing(vma);

	if (!ret)
		ret = katra_ring_map(ring, vma, body);
	if (!ret)
		open_mapping(session, vma, body && writable ? &mute_vm_ops : &ring_vm_ops);
	return ret;
}

static int map_waking_body(struct katra_session *session, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != session->user.size.body >> PAGE_SHIFT)
		return -EINVAL;
	/* vm_insert_pages() cannot set this under a fault's read lock. */
	vm_flags_set(vma, VM_MIXEDMAP);
	open_mapping(session, vma, &waking_vm_ops);
	return 0;
}

static int map_for_program(struct katra_client *client, struct vm_area_struct *vma, bool body)
{
	struct katra_session *session = katra_client_session(client);
	int ret;

	if (!session)
		return -ENOTCONN;
	if (vma->vm_pgoff == KATRA_MAP_WAKING_BODY >> PAGE_SHIFT)
		ret = map_waking_body(session, vma);
	else
		ret = map_ring(session, &session->user, vma, body, body);
	katra_session_put(session);
	return ret;
}

static int map_stacks(struct katra_session *owned, struct vm_area_struct *vma, bool body)
{
	struct katra_stacks *stacks = katra_session_stacks(owned);

	return stacks ? map_ring(owned, &stacks->ring, vma, body, !body) : -ENODATA;
}

int katra_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct katra_client *client = file->private_data;
	/* Pairs with the release in ioctl_create(). */
	struct katra_session *owned = smp_load_acquire(&client->owned);
	bool body = false;

	if (!READ_ONCE(client->greeted))
		return -EPROTO;
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	vm_flags_set(vma, VM_DONTEXPAND);

	switch (vma->vm_pgoff) {
	case KATRA_MAP_CONTROL >> PAGE_SHIFT:
		return map_control(client, vma);
	case KATRA_MAP_USER_BODY >> PAGE_SHIFT:
		body = true;
		fallthrough;
	case KATRA_MAP_USER_TABLE >> PAGE_SHIFT:
		if (!owned)
			return map_for_program(client, vma, body);
		return map_ring(owned, &owned->user, vma, body, !body);
	case KATRA_MAP_WAKING_BODY >> PAGE_SHIFT:
		return owned ? -EPERM : map_for_program(client, vma, true);
	case KATRA_MAP_KERNEL_BODY >> PAGE_SHIFT:
		body = true;
		fallthrough;
	case KATRA_MAP_KERNEL_TABLE >> PAGE_SHIFT:
		return owned ? map_ring(owned, &owned->kernel, vma, body, !body) : -EPERM;
	case KATRA_MAP_STACK_BODY >> PAGE_SHIFT:
		body = true;
		fallthrough;
	case KATRA_MAP_STACK_TABLE >> PAGE_SHIFT:
		return owned ? map_stacks(owned, vma, body) : -EPERM;
	default:
		return -EINVAL;
	}
}
