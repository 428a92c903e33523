// SPDX-License-Identifier: MIT
/* A game waits for a fence by handing it an event, and then waiting for the event. */
#include "dll.h"

#include <d3d12.h>

struct fence_point {
	void *fence;
	uint64_t value;
};

/* By handle. `event` is set last, and a newer event may take an older one's place. */
static struct armed_event {
	HANDLE event;
	struct fence_point point;
} armed_events[256];

static struct armed_event *slot_of(HANDLE event)
{
	return &armed_events[ID(event) / 4 % ARRAY_SIZE(armed_events)];
}

static bool is_armed(HANDLE event)
{
	return event && __atomic_load_n(&slot_of(event)->event, __ATOMIC_ACQUIRE) == event;
}

static void disarm(HANDLE event)
{
	if (is_armed(event))
		__atomic_store_n(&slot_of(event)->event, NULL, __ATOMIC_RELEASE);
}

static void write_fence(unsigned int kind, enum katra_phase phase, uint64_t span,
			struct fence_point point)
{
	katra_write_event(&(struct katra_event){
		.kind = kind,
		.phase = phase,
		.span = span,
		.resource = { ID(point.fence), KATRA_DOMAIN_FENCE },
		.payload_type = KATRA_PAYLOAD_SYNC,
		.payload = &(struct katra_sync_payload){ KATRA_SYNC_FENCE, 0, point.value },
	});
}

void note_fence_signal(void *fence, uint64_t value)
{
	if (recording())
		write_fence(KATRA_KIND_FENCE_SIGNAL, KATRA_PHASE_INSTANT, 0,
			    (struct fence_point){ fence, value });
}

struct fence_wait {
	uint64_t span; /* 0 if it is not recorded */
	struct fence_point point;
};

static struct fence_wait wait_begin(bool waits, struct fence_point point)
{
	struct fence_wait wait = { waits && recording() ? katra_span_id() : 0, point };

	if (wait.span)
		write_fence(KATRA_KIND_FENCE_WAIT, KATRA_PHASE_BEGIN, wait.span, point);
	return wait;
}

static void wait_end(const struct fence_wait *wait)
{
	if (wait->span)
		write_fence(KATRA_KIND_FENCE_WAIT, KATRA_PHASE_END, wait->span, wait->point);
}

static struct fence_wait event_wait_begin(HANDLE event, const LARGE_INTEGER *timeout)
{
	return wait_begin(is_armed(event) && (!timeout || timeout->QuadPart),
			  slot_of(event)->point);
}

static NTSTATUS event_wait_end(const struct fence_wait *wait, HANDLE event, NTSTATUS status)
{
	if (!status)
		disarm(event);
	wait_end(wait);
	return status;
}

FUNCTION(NTSTATUS, L"ntdll.dll", NtWaitForSingleObject, HANDLE event, BOOLEAN alertable,
	 const LARGE_INTEGER *timeout)
{
	struct fence_wait wait = event_wait_begin(event, timeout);

	return event_wait_end(&wait, event,
			      ORIGINAL(NtWaitForSingleObject)(event, alertable, timeout));
}

FUNCTION(NTSTATUS, L"ntdll.dll", NtWaitForMultipleObjects, DWORD count, const HANDLE *handles,
	 int type, BOOLEAN alertable, const LARGE_INTEGER *timeout)
{
	HANDLE event = count == 1 && handles ? handles[0] : NULL;
	struct fence_wait wait = event_wait_begin(event, timeout);

	return event_wait_end(
		&wait, event,
		ORIGINAL(NtWaitForMultipleObjects)(count, handles, type, alertable, timeout));
}

FUNCTION(NTSTATUS, L"ntdll.dll", NtClose, HANDLE handle)
{
	disarm(handle);
	return ORIGINAL(NtClose)(handle);
}

struct function *const fence_functions[] = { &function_NtWaitForSingleObject,
					     &function_NtWaitForMultipleObjects, &function_NtClose,
					     NULL };

METHOD(HRESULT, set_event_on_completion, SLOT(ID3D12Fence, SetEventOnCompletion), void *self,
       UINT64 value, HANDLE event)
{
	struct fence_wait wait = wait_begin(!event, (struct fence_point){ self, value });
	HRESULT result;

	if (event) {
		slot_of(event)->point = wait.point;
		__atomic_store_n(&slot_of(event)->event, event, __ATOMIC_RELEASE);
	}
	result = NEXT(set_event_on_completion)(self, value, event);
	wait_end(&wait);
	return result;
}

METHOD(HRESULT, signal_fence, SLOT(ID3D12Fence, Signal), void *self, UINT64 value)
{
	note_fence_signal(self, value);
	return NEXT(signal_fence)(self, value);
}

void patch_fence(void *object)
{
	static struct method *const methods[] = { &method_set_event_on_completion,
						  &method_signal_fence, NULL };

	patch_interface(object, &IID_ID3D12Fence, methods);
}
