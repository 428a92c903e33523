// SPDX-License-Identifier: MIT
/*
 * A d3d12.dll for the game's own folder, with the methods of ID3D12Device10 that Wine 8 lacks. Each
 * answers with the sum of its last two integer arguments, which shows that all of them arrived.
 * Under the name dxgi.dll it has a swapchain whose Present calls its Present1.
 */
#include "program.h"

#define SUM(a, b) ((HRESULT)(0x80000000 | ((a) + (b))))

static HRESULT WINAPI query(void *self, REFIID iid, void **out)
{
	*out = self;
	return S_OK;
}

static ULONG WINAPI count(void *self)
{
	return 1;
}

static HRESULT WINAPI create_from_stream(void *self, void *desc, UINT_PTR a, UINT_PTR b)
{
	return SUM(a, b);
}

static HRESULT WINAPI create_list1(void *self, UINT nodes, UINT type, UINT flags, UINT_PTR a,
				   UINT_PTR b)
{
	return SUM(a, b);
}

static HRESULT WINAPI create_committed3(void *self, void *heap, UINT flags, void *desc, UINT layout,
					void *clear, void *session, UINT formats, void *list,
					UINT_PTR a, UINT_PTR b)
{
	return SUM(a, b);
}

static HRESULT WINAPI create_placed2(void *self, void *heap, UINT64 offset, void *desc, UINT layout,
				     void *clear, UINT formats, void *list, UINT_PTR a, UINT_PTR b)
{
	return SUM(a, b);
}

static void *const methods[79] = { query,
				   count,
				   count,
				   [47] = create_from_stream,
				   [51] = create_list1,
				   [76] = create_committed3,
				   [77] = create_placed2 };
static void *const *device = methods;

__declspec(dllexport) HRESULT WINAPI
	D3D12CreateDevice(void *adapter, UINT level, REFIID iid, void **out);

HRESULT WINAPI D3D12CreateDevice(void *adapter, UINT level, REFIID iid, void **out)
{
	return query(&device, iid, out);
}

static HRESULT WINAPI create_swapchain(void *self, void *queue, void *desc, void **out)
{
	return query(self, NULL, out);
}

static HRESULT WINAPI present1(void *self, UINT interval, UINT flags, void *parameters)
{
	return S_OK;
}

static HRESULT WINAPI present(__typeof__(&present1) **self, UINT interval, UINT flags)
{
	return (*self)[22](self, interval, flags, NULL);
}

/* The factory is its own swapchain: the slots that katra hooks in the two do not meet. */
static void *const dxgi_methods[25] = {
	query, count, count, [8] = present, [10] = create_swapchain, [22] = present1
};
static void *const *factory = dxgi_methods;

__declspec(dllexport) HRESULT WINAPI CreateDXGIFactory(REFIID iid, void **out);

HRESULT WINAPI CreateDXGIFactory(REFIID iid, void **out)
{
	return query(&factory, iid, out);
}
