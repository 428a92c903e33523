// SPDX-License-Identifier: MIT
/* From a DXGI factory to the Present of a swapchain that a D3D12 queue feeds. */
#include "dll.h"

#include <d3d12.h>
#include <dxgi1_2.h>

#define FACTORY(name) SLOT(IDXGIFactory2, name)

static HRESULT present_end(struct call *call, HRESULT result)
{
	static uint32_t frames;
	const struct katra_d3d12_present *asked = &call->view.present;
	struct katra_present_payload present = {
		.present_mode =
			asked->sync_interval ? KATRA_PRESENT_VSYNC : KATRA_PRESENT_IMMEDIATE,
	};

	call_end(call, result);
	if (FAILED(result) || asked->flags & DXGI_PRESENT_TEST)
		return result;
	present.frame = __atomic_fetch_add(&frames, 1, __ATOMIC_RELAXED);
	if (call->span)
		katra_write_event(&(struct katra_event){
			.kind = KATRA_KIND_PRESENT,
			.resource = { asked->swapchain, KATRA_DOMAIN_SWAPCHAIN },
			.payload_type = KATRA_PAYLOAD_PRESENT,
			.payload = &present,
		});
	return result;
}

/* One Present may be made of the other. The thread's id is kept where it is in one of them. */
static DWORD presenting[64];

static bool enter_present(void)
{
	DWORD thread = GetCurrentThreadId();

	return __atomic_exchange_n(&presenting[thread / 4 % ARRAY_SIZE(presenting)], thread,
				   __ATOMIC_RELAXED) != thread;
}

static HRESULT leave_present(struct call *call, HRESULT result)
{
	presenting[GetCurrentThreadId() / 4 % ARRAY_SIZE(presenting)] = 0;
	return present_end(call, result);
}

METHOD(HRESULT, present, SLOT(IDXGISwapChain, Present), void *self, UINT interval, UINT flags)
{
	struct call call;

	if (!enter_present())
		return NEXT(present)(self, interval, flags);
	call = CALL(PRESENT, present, .swapchain = ID(self), .sync_interval = interval,
		    .flags = flags);
	return leave_present(&call, NEXT(present)(self, interval, flags));
}

METHOD(HRESULT, present1, SLOT(IDXGISwapChain1, Present1), void *self, UINT interval, UINT flags,
       const void *parameters)
{
	struct call call;

	if (!enter_present())
		return NEXT(present1)(self, interval, flags, parameters);
	call = CALL(PRESENT, present, .swapchain = ID(self), .sync_interval = interval,
		    .flags = flags);
	return leave_present(&call, NEXT(present1)(self, interval, flags, parameters));
}

static HRESULT swapchain_created(void *queue, HRESULT result, void **out)
{
	static struct method *const methods[] = { &method_present, &method_present1, NULL };
	static struct method *const none[] = { NULL };

	if (SUCCEEDED(result) && out && patch_interface(queue, &IID_ID3D12CommandQueue, none))
		patch_interface(*out, &IID_IDXGISwapChain1, methods);
	return result;
}

METHOD(HRESULT, create_swapchain, FACTORY(CreateSwapChain), void *self, void *queue, void *desc,
       void **out)
{
	return swapchain_created(queue, NEXT(create_swapchain)(self, queue, desc, out), out);
}

METHOD(HRESULT, create_for_hwnd, FACTORY(CreateSwapChainForHwnd), void *self, void *queue,
       HWND window, const void *desc, const void *fullscreen, void *output, void **out)
{
	return swapchain_created(
		queue, NEXT(create_for_hwnd)(self, queue, window, desc, fullscreen, output, out),
		out);
}

METHOD(HRESULT, create_for_composition, FACTORY(CreateSwapChainForComposition), void *self,
       void *queue, const void *desc, void *output, void **out)
{
	return swapchain_created(queue,
				 NEXT(create_for_composition)(self, queue, desc, output, out), out);
}

static HRESULT factory_created(HRESULT result, void **out)
{
	static struct method *const methods[] = { &method_create_swapchain, &method_create_for_hwnd,
						  &method_create_for_composition, NULL };

	patch_interface(created(result, out), &IID_IDXGIFactory2, methods);
	return result;
}

FUNCTION(HRESULT, L"dxgi.dll", CreateDXGIFactory, REFIID iid, void **out)
{
	return factory_created(ORIGINAL(CreateDXGIFactory)(iid, out), out);
}

FUNCTION(HRESULT, L"dxgi.dll", CreateDXGIFactory1, REFIID iid, void **out)
{
	return factory_created(ORIGINAL(CreateDXGIFactory1)(iid, out), out);
}

FUNCTION(HRESULT, L"dxgi.dll", CreateDXGIFactory2, UINT flags, REFIID iid, void **out)
{
	return factory_created(ORIGINAL(CreateDXGIFactory2)(flags, iid, out), out);
}

struct function *const dxgi_functions[] = { &function_CreateDXGIFactory,
					    &function_CreateDXGIFactory1,
					    &function_CreateDXGIFactory2, NULL };
