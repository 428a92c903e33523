// SPDX-License-Identifier: MIT
/* The first labels of each command buffer, which say at its submit what the GPU is to work on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

/* Nothing tells of a command buffer's end, so those that are never begun again would add up. */
#define COMMAND_BUFFERS_MAX 4096

#define MORE ", ..."

struct passes {
	struct entry entry;
	bool full;
	char text[112];
};

void passes_add(struct device *device, VkCommandBuffer commands, const char *label)
{
	struct passes *passes = table_get(&device->passes, DISPATCHABLE(commands));
	size_t length, room;

	if (!label || !*label ||
	    (!passes && load_acquire(&device->passes.count) >= COMMAND_BUFFERS_MAX))
		return;
	if (!passes) {
		passes = calloc(1, sizeof(*passes));
		if (!passes)
			return;
		passes->entry.handle = DISPATCHABLE(commands);
		table_add(&device->passes, &passes->entry);
	}
	if (passes->full)
		return;
	length = strlen(passes->text);
	room = sizeof(passes->text) - strlen(MORE) - length;
	passes->full = strlen(label) + strlen(", ") >= room;
	if (!passes->full || !length)
		snprintf(passes->text + length, room, "%s%s", length ? ", " : "", label);
	if (passes->full)
		memcpy(passes->text + strlen(passes->text), MORE, sizeof(MORE));
}

void passes_forget(struct device *device, VkCommandBuffer commands)
{
	if (table_get(&device->passes, DISPATCHABLE(commands)))
		free(table_remove(&device->passes, DISPATCHABLE(commands)));
}

void passes_submit(struct device *device, VkCommandBuffer commands, const struct call *submit)
{
	const struct passes *passes = table_get(&device->passes, DISPATCHABLE(commands));
	struct katra_named_payload named = { 0 };

	if (!passes)
		return;
	named.key = katra_write_string(passes->text, strlen(passes->text));
	emit_payload(KIND(VK_SUBMIT_LABEL), submit->resource, submit->span, KATRA_PAYLOAD_NAMED,
		     &named);
}
