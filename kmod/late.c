// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/panic.h>
#include <linux/trace_events.h>

#include "late.h"
#include "probes.h"

static bool has_field(const struct module *module, const struct tracepoint *tracepoint,
		      const char *name)
{
#ifdef CONFIG_EVENT_TRACING
	const struct trace_event_fields *field;
	unsigned int i;

	for (i = 0; i < module->num_trace_events; i++) {
		const struct trace_event_call *call = module->trace_events[i];

		if (!(call->flags & TRACE_EVENT_FL_TRACEPOINT) || call->tp != tracepoint)
			continue;
		for (field = call->class->fields_array; field && field->type; field++) {
			if (field->type != TRACE_FUNCTION_TYPE && !strcmp(field->name, name))
				return true;
		}
	}
#endif
	return false;
}

static bool is_named(const struct katra_late_probe *probe, const char *name)
{
	return !strcmp(name, probe->names[0]) ||
	       (probe->names[1] && !strcmp(name, probe->names[1]));
}

/* Vendors ship copies of the kernel's modules, with the same tracepoints and other structures. */
static bool is_kernels_own(const struct module *module, const char *name)
{
	return !strcmp(module->name, name) && !test_bit(TAINT_OOT_MODULE, &module->taints);
}

static struct tracepoint *find_in(const struct module *module, const struct katra_late_probe *probe)
{
	unsigned int i;

	if (probe->module && !is_kernels_own(module, probe->module))
		return NULL;
	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *found = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (is_named(probe, found->name) &&
		    (!probe->field || has_field(module, found, probe->field)))
			return found;
	}
	return NULL;
}

/* The fields of a built-in event are out of reach. */
static struct tracepoint *find_builtin(const struct katra_late_probe *probe)
{
	struct tracepoint *found = probe->field ? NULL : katra_builtin_tracepoint(probe->names[0]);

	if (!found && !probe->field && probe->names[1])
		found = katra_builtin_tracepoint(probe->names[1]);
	return found;
}

static void attach(struct katra_late *late, int index, struct tracepoint *tracepoint)
{
	void *function = late->probes[index]->function;

	if (!tracepoint || late->attached[index] ||
	    katra_tracepoint_skipped(tracepoint->name))
		return;
	if (tracepoint_probe_register(tracepoint, function, late->session)) {
		atomic_inc(&late->session->untracked);
		return;
	}
	late->attached[index] = tracepoint;
	late->was_attached = true;
}

static void detach(struct katra_late *late, int index)
{
	tracepoint_probe_unregister(late->attached[index], late->probes[index]->function,
				    late->session);
	late->attached[index] = NULL;
}

static int module_changes(struct notifier_block *notifier, unsigned long state, void *data)
{
	struct katra_late *late = container_of(notifier, struct katra_late, notifier);
	const struct module *module = ((struct tp_module *)data)->mod;
	int i;

	for (i = 0; late->probes[i]; i++) {
		unsigned long attached = (unsigned long)late->attached[i];

		if (state == MODULE_STATE_COMING)
			attach(late, i, find_in(module, late->probes[i]));
		else if (attached && within_module(attached, module))
			detach(late, i);
	}
	return NOTIFY_OK;
}

static void detach_builtin(struct katra_late *late)
{
	int i;

	for (i = 0; late->probes[i]; i++) {
		if (late->attached[i])
			detach(late, i);
	}
	if (late->was_attached)
		tracepoint_synchronize_unregister();
}

/* Registering the notifier replays each loaded module's coming, and unregistering its going. */
int katra_late_attach(struct katra_late *late, struct katra_session *session,
		      const struct katra_late_probe *const *probes)
{
	int i, ret;

	*late = (struct katra_late) {
		.notifier.notifier_call = module_changes,
		.session = session,
		.probes = probes,
	};
	for (i = 0; probes[i]; i++)
		attach(late, i, find_builtin(probes[i]));
	ret = register_tracepoint_module_notifier(&late->notifier);
	if (ret)
		detach_builtin(late);
	return ret;
}

void katra_late_detach(struct katra_late *late)
{
	unregister_tracepoint_module_notifier(&late->notifier);
	detach_builtin(late);
}
