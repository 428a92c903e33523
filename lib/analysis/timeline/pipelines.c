// SPDX-License-Identifier: MIT
#include "analysis/timeline/pipelines.h"

void pipelines_event(struct pipelines *pipelines, const struct ktr_event *event)
{
	const struct katra_vulkan_pipeline *made = KTR_VIEW(event, VULKAN, vulkan.pipeline);
	const struct katra_named_payload *name = KTR_PAYLOAD(event, NAMED, named);

	if (event->resource.domain != KATRA_DOMAIN_PIPELINE)
		return;
	if (made)
		pipelines->recent[pipelines->count++ % PIPELINES_KEPT] = (struct pipeline){
			.id = event->resource.id,
			.hash = made->hash,
			.time = event->time,
			.pid = event->pid,
			.tid = event->tid,
		};
	for (int i = 0; name && i < PIPELINES_KEPT; i++)
		if (pipelines->recent[i].id == event->resource.id &&
		    pipelines->recent[i].pid == event->pid)
			pipelines->recent[i].name = name->key;
}

/* Pipelines can share a hash, so it is the first that the thread made from then on. */
uint64_t pipelines_name(const struct pipelines *pipelines, const struct interval *compile)
{
	if (pipelines->recent[pipelines->count % PIPELINES_KEPT].time > compile->start)
		return 0;
	for (unsigned int i = 0; i < PIPELINES_KEPT; i++) {
		const struct pipeline *made =
			&pipelines->recent[(pipelines->count + i) % PIPELINES_KEPT];

		if (made->tid == compile->tid && made->time > compile->start)
			return made->hash == compile->owner.key ? made->name : 0;
	}
	return 0;
}
