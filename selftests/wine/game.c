// SPDX-License-Identifier: MIT
/* usage: game.exe FRAMES. Makes every D3D12 call that katra knows, and prints its objects. */
#include "program.h"

#include <initguid.h>
#include <d3d12.h>
#include <d3dcompiler.h>
#include <dxgi1_4.h>

#define SIZE 64
#define CREATE(what, type, object, ...) \
	device->lpVtbl->Create##what(device, __VA_ARGS__, &IID_##type, (void **)&object)

static ID3D12Device *device;
static ID3D12CommandQueue *queue;
static ID3D12CommandAllocator *allocator;
static ID3D12GraphicsCommandList *list;
static ID3D12Fence *fence;
static ID3D12RootSignature *signature;
static ID3D12PipelineState *pipeline;
static ID3D12CommandSignature *draw;
static ID3D12Resource *upload, *placed;
static IDXGISwapChain3 *swapchain;
static D3D12_CPU_DESCRIPTOR_HANDLE targets;
static HANDLE event;

static const D3D12_RESOURCE_DESC buffer = { D3D12_RESOURCE_DIMENSION_BUFFER,
					    .Width = 4096,
					    .Height = 1,
					    .DepthOrArraySize = 1,
					    .MipLevels = 1,
					    .SampleDesc.Count = 1,
					    .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR };

static void create_swapchain(void)
{
	DXGI_SWAP_CHAIN_DESC1 desc = { SIZE,
				       SIZE,
				       DXGI_FORMAT_B8G8R8A8_UNORM,
				       .SampleDesc.Count = 1,
				       .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
				       .BufferCount = 2,
				       .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD };
	HWND window = CreateWindowA("static", "", WS_POPUP | WS_VISIBLE, 0, 0, SIZE, SIZE, NULL,
				    NULL, NULL, NULL);
	IDXGIFactory2 *factory;

	OK(CreateDXGIFactory1(&IID_IDXGIFactory2, (void **)&factory));
	OK(IDXGIFactory2_CreateSwapChainForHwnd(factory, (IUnknown *)queue, window, &desc, NULL,
						NULL, (IDXGISwapChain1 **)&swapchain));
}

static D3D12_SHADER_BYTECODE compile(const char *source, const char *profile)
{
	ID3DBlob *code;

	OK(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code,
		      NULL));
	return (D3D12_SHADER_BYTECODE){ ID3D10Blob_GetBufferPointer(code),
					ID3D10Blob_GetBufferSize(code) };
}

static void create_pipeline(void)
{
	D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = {
		.VS = compile("float4 main() : SV_Position { return 0; }", "vs_4_0"),
		.PS = compile("float4 main() : SV_Target { return 1; }", "ps_4_0"),
		.SampleMask = ~0U,
		.RasterizerState = { D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE },
		.PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
		.NumRenderTargets = 1,
		.RTVFormats = { DXGI_FORMAT_B8G8R8A8_UNORM },
		.SampleDesc.Count = 1,
	};
	D3D12_COMPUTE_PIPELINE_STATE_DESC broken = { .CS = { "not a shader at all", 19 } };
	ID3D12PipelineState *none;
	uint64_t checksum;
	ID3DBlob *blob;

	OK(D3D12SerializeRootSignature(&(D3D12_ROOT_SIGNATURE_DESC){ 0 },
				       D3D_ROOT_SIGNATURE_VERSION_1, &blob, NULL));
	OK(CREATE(RootSignature, ID3D12RootSignature, signature, 0,
		  ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)));
	desc.pRootSignature = broken.pRootSignature = signature;
	OK(CREATE(GraphicsPipelineState, ID3D12PipelineState, pipeline, &desc));
	SAY("refusal", (DWORD)CREATE(ComputePipelineState, ID3D12PipelineState, none, &broken));
	memcpy(&checksum, (const char *)desc.VS.pShaderBytecode + 4, sizeof(checksum));
	SAY("checksum", checksum);
	SAY("signature_bytes", ID3D10Blob_GetBufferSize(blob));
}

static void create_buffers(void)
{
	D3D12_HEAP_DESC heap_desc = { 1 << 16,
				      { D3D12_HEAP_TYPE_DEFAULT },
				      .Flags = D3D12_HEAP_FLAG_ALLOW_ONLY_BUFFERS };
	ID3D12Heap *heap;
	UINT64 total;
	void *data;

	OK(CREATE(CommittedResource, ID3D12Resource, upload,
		  &(D3D12_HEAP_PROPERTIES){ D3D12_HEAP_TYPE_UPLOAD }, 0, &buffer,
		  D3D12_RESOURCE_STATE_GENERIC_READ, NULL));
	OK(CREATE(Heap, ID3D12Heap, heap, &heap_desc));
	OK(CREATE(PlacedResource, ID3D12Resource, placed, heap, 0, &buffer,
		  D3D12_RESOURCE_STATE_COPY_DEST, NULL));
	ID3D12Device_GetCopyableFootprints(device, &buffer, 0, 1, 0, NULL, NULL, NULL, &total);
	OK(ID3D12Resource_Map(upload, 0, NULL, &data));
	memset(data, 0, total);
	ID3D12Resource_Unmap(upload, 0, NULL);
	OK(ID3D12Device_Evict(device, 1, (ID3D12Pageable **)&heap));
	OK(ID3D12Device_MakeResident(device, 1, (ID3D12Pageable **)&heap));
}

static D3D12_CPU_DESCRIPTOR_HANDLE create_descriptors(D3D12_DESCRIPTOR_HEAP_TYPE type)
{
	D3D12_DESCRIPTOR_HEAP_DESC desc = { type, 4 };
	D3D12_CPU_DESCRIPTOR_HANDLE start;
	ID3D12DescriptorHeap *heap;

	OK(CREATE(DescriptorHeap, ID3D12DescriptorHeap, heap, &desc));
	return *heap->lpVtbl->GetCPUDescriptorHandleForHeapStart(heap, &start);
}

static void copy_descriptors(void)
{
	const D3D12_DESCRIPTOR_HEAP_TYPE type = D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER;
	D3D12_CPU_DESCRIPTOR_HANDLE from[] = { create_descriptors(type), create_descriptors(type) };
	D3D12_CPU_DESCRIPTOR_HANDLE to = create_descriptors(type);

	ID3D12Device_CopyDescriptors(device, 1, &to, &(UINT){ 2 }, 2, from, NULL, type);
	ID3D12Device_CopyDescriptorsSimple(device, 3, to, from[0], type);
}

static void transition(ID3D12Resource *resource, int from, int to)
{
	D3D12_RESOURCE_BARRIER barrier = { .Transition = { resource, 0, from, to } };

	ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &barrier);
}

static void record_frame(void)
{
	const D3D12_VIEWPORT viewport = { 0, 0, SIZE, SIZE, 0, 1 };
	const D3D12_RECT scissor = { 0, 0, SIZE, SIZE };
	ID3D12Resource *image;

	OK(IDXGISwapChain3_GetBuffer(swapchain,
				     IDXGISwapChain3_GetCurrentBackBufferIndex(swapchain),
				     &IID_ID3D12Resource, (void **)&image));
	ID3D12Device_CreateRenderTargetView(device, image, NULL, targets);
	OK(ID3D12GraphicsCommandList_Reset(list, allocator, pipeline));
	ID3D12GraphicsCommandList_CopyBufferRegion(list, placed, 0, upload, 0, 256);
	transition(image, D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_RENDER_TARGET);
	ID3D12GraphicsCommandList_OMSetRenderTargets(list, 1, &targets, FALSE, NULL);
	ID3D12GraphicsCommandList_SetGraphicsRootSignature(list, signature);
	ID3D12GraphicsCommandList_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
	ID3D12GraphicsCommandList_RSSetViewports(list, 1, &viewport);
	ID3D12GraphicsCommandList_RSSetScissorRects(list, 1, &scissor);
	ID3D12GraphicsCommandList_ExecuteIndirect(list, draw, 1, upload, 0, NULL, 0);
	transition(image, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_PRESENT);
	OK(ID3D12GraphicsCommandList_Close(list));
	ID3D12Resource_Release(image);
}

/* Odd frames wait and present in one way, and even ones in the other. */
static void show_frame(UINT64 frame)
{
	record_frame();
	OK(ID3D12CommandQueue_Wait(queue, fence, frame - 1));
	ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
	if (frame % 2)
		OK(IDXGISwapChain3_Present(swapchain, 1, 0));
	else
		OK(IDXGISwapChain3_Present1(swapchain, 1, 0, &(DXGI_PRESENT_PARAMETERS){ 0 }));
	OK(ID3D12CommandQueue_Signal(queue, fence, frame));
	OK(ID3D12Fence_SetEventOnCompletion(fence, frame, frame % 2 ? event : NULL));
	if (frame % 2)
		CHECK(WaitForSingleObject(event, INFINITE) == WAIT_OBJECT_0);
}

int main(int argc, char **argv)
{
	D3D12_COMMAND_SIGNATURE_DESC draw_desc = { 16, 1, &(D3D12_INDIRECT_ARGUMENT_DESC){ 0 } };
	int frames = argc > 1 ? atoi(argv[1]) : 100;

	OK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device));
	OK(CREATE(CommandQueue, ID3D12CommandQueue, queue, &(D3D12_COMMAND_QUEUE_DESC){ 0 }));
	OK(CREATE(CommandAllocator, ID3D12CommandAllocator, allocator, 0));
	OK(CREATE(CommandList, ID3D12GraphicsCommandList, list, 0, 0, allocator, NULL));
	OK(ID3D12GraphicsCommandList_Close(list));
	OK(CREATE(Fence, ID3D12Fence, fence, 0, 0));
	OK(CREATE(CommandSignature, ID3D12CommandSignature, draw, &draw_desc, NULL));
	event = CreateEventA(NULL, FALSE, FALSE, NULL);
	targets = create_descriptors(D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
	create_swapchain();
	create_pipeline();
	create_buffers();
	copy_descriptors();
	for (int frame = 1; frame <= frames; frame++)
		show_frame(frame);
	OK(ID3D12Fence_Signal(fence, 1000000));

	SAY_OBJECT(queue), SAY_OBJECT(list), SAY_OBJECT(fence), SAY_OBJECT(swapchain);
	SAY_OBJECT(signature), SAY_OBJECT(pipeline), SAY_OBJECT(upload), SAY_OBJECT(placed);
	return 0;
}
