// SPDX-License-Identifier: MIT
/* Loads the mock d3d12.dll by hand, twice, as a game does that first probes for D3D12. */
#include "program.h"

#include <d3d12.h>

#define CALL(slot, types, ...)                                                                \
	CHECK(((HRESULT(WINAPI *) types)(*device)[slot])(device, __VA_ARGS__, 1, slot - 1) == \
	      (HRESULT)(0x80000000 | slot))
#define P UINT_PTR

static void use_device(void ***device)
{
	D3D12_RESOURCE_DESC desc = { .Width = 640, .Height = 480 };

	CALL(47, (void *, P, P, P), 0);
	CALL(51, (void *, P, P, P, P, P), 0, D3D12_COMMAND_LIST_TYPE_COPY, 0);
	CALL(76, (void *, P, P, void *, P, P, P, P, P, P, P), 0, 0, &desc, 0, 0, 0, 0, 0);
	CALL(77, (void *, P, UINT64, void *, P, P, P, P, P, P), 0, 0, &desc, 0, 0, 0, 0);
}

static void present(void *queue)
{
	HRESULT(WINAPI * create)
	(REFIID, IDXGIFactory **) =
		(void *)GetProcAddress(LoadLibraryA("dxgi.dll"), "CreateDXGIFactory");
	IDXGISwapChain *swapchain;
	IDXGIFactory *factory;

	OK(create(NULL, &factory));
	OK(IDXGIFactory_CreateSwapChain(factory, queue, NULL, &swapchain));
	OK(IDXGISwapChain_Present(swapchain, 2, 0));
}

int main(void)
{
	for (int i = 0; i < 2; i++) {
		HMODULE d3d12 = LoadLibraryA("d3d12.dll");
		PFN_D3D12_CREATE_DEVICE create = (void *)GetProcAddress(d3d12, "D3D12CreateDevice");
		void *device;

		OK(create(NULL, 0, NULL, &device));
		use_device(device);
		present(device);
		CHECK(FreeLibrary(d3d12) && !GetModuleHandleA("d3d12.dll"));
	}
	return 0;
}
