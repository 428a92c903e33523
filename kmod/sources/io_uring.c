// SPDX-License-Identifier: GPL-2.0
/* A target's io_uring requests. The resource of each event is the request's user_data. */
#include <linux/slab.h>

#include "event.h"
#include "probes.h"

#ifdef CONFIG_IO_URING
#include <trace/events/io_uring.h>

static void write_io(struct katra_session *session, enum katra_kind kind,
		     const struct katra_request *request, const struct katra_io_payload *io)
{
	struct {
		struct katra_resource resource;
		struct katra_io_payload io;
	} body = { { request->detail, KATRA_DOMAIN_IO_URING }, *io };

	katra_write(session, KATRA_BODY_WORD(kind, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_IO,
					     KATRA_HAS_RESOURCE, sizeof(body)),
		    request->tid, &body);
}

static void note_submission(struct katra_session *session, struct io_kiocb *req)
{
	bool recording = READ_ONCE(session->recording);
	struct katra_task *entry = recording ? katra_recorded(session, current) : NULL;
	struct katra_request request = {
		.time = katra_now(session),
		.detail = req->cqe.user_data,
		.op = req->opcode,
	};

	if (!entry) {
		/* Also in a pause: an earlier request at this address may never have completed. */
		katra_inflight_take(session->uring, req, &request);
		return;
	}
	request.tid = entry->tid;
	write_io(session, KATRA_KIND_IO_URING_SUBMIT, &request,
		 &(struct katra_io_payload) { .op = KATRA_IO_SUBMIT_BATCH });
	if (katra_inflight_add(session->uring, req, &request) == KATRA_INFLIGHT_EVICTED)
		atomic_inc(&session->untracked);
}

static void probe_submit(void *data, KATRA_URING_SUBMIT_PARAMS)
{
	unsigned long flags;

	local_irq_save(flags);
	note_submission(data, req);
	local_irq_restore(flags);
}

static void write_completion(struct katra_session *session, const struct katra_request *request,
			     int result)
{
	struct katra_io_payload io = {
		.latency_ns = katra_elapsed(session, request->time, katra_now(session)),
		.bytes = max(result, 0),
		.op = KATRA_IO_COMPLETE,
	};

	write_io(session, KATRA_KIND_IO_URING_COMPLETE, request, &io);
	if (request->op == IORING_OP_READ || request->op == IORING_OP_READV ||
	    request->op == IORING_OP_READ_FIXED) {
		io.op = KATRA_IO_READ;
		write_io(session, KATRA_KIND_IO_READ, request, &io);
	}
}

static void probe_complete(void *data, KATRA_URING_COMPLETE_PARAMS)
{
	struct katra_session *session = data;
	struct katra_request request;
	unsigned long flags;

	local_irq_save(flags);
	if (katra_inflight_take(session->uring, req, &request) && READ_ONCE(session->recording))
		write_completion(session, &request, KATRA_URING_RESULT);
	local_irq_restore(flags);
}

static int start_uring(struct katra_session *session)
{
	session->uring = katra_inflight_new();
	return session->uring ? 0 : -ENOMEM;
}

static void stop_uring(struct katra_session *session)
{
	kvfree(session->uring);
}

KATRA_PROBE(on_complete, io_uring_complete, probe_complete);
KATRA_PROBE(on_submit, KATRA_URING_SUBMIT, probe_submit);
#endif /* CONFIG_IO_URING */

const struct katra_source katra_uring_source = {
	.name = "io_uring",
	.groups = KATRA_GROUP_IO_URING,
#ifdef CONFIG_IO_URING
	.probes = { &on_complete, &on_submit },
	.start = start_uring,
	.stop = stop_uring,
#endif
};
