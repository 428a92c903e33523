// SPDX-License-Identifier: MIT
/* The device, through which every other D3D12 object is found. */
#include <initguid.h>

#include "dll.h"

#include <d3d12.h>
#include <dxgi1_2.h>

#define DEVICE(name) SLOT(ID3D12Device, name)

/* mingw-w64's headers stop at ID3D12Device1, so later methods are given by number. */
static const IID device2 = { 0x30baa41e, 0xb15b, 0x475c, "\xa0\xbb\x1a\xf5\xc5\xb6\x43\x28" };
static const IID device4 = { 0xe865df17, 0xa9ee, 0x46f9, "\xa4\x63\x30\x98\x31\x5a\xa2\xe5" };
static const IID device8 = { 0x9218e6bb, 0xf944, 0x4f7e, "\xa7\x5c\xb1\xb2\xc7\xb7\x01\xf3" };
static const IID device9 = { 0x4c80e962, 0xf032, 0x4f60, "\xbc\x9e\xeb\xc2\xcf\xa1\xd8\x3c" };
static const IID device10 = { 0x517f8718, 0xaa66, 0x49f9, "\xb0\x2b\xa7\xab\x89\xc0\x60\x31" };

enum pipeline_type {
	PIPELINE_GRAPHICS,
	PIPELINE_COMPUTE,
	PIPELINE_STREAM
};

static HRESULT creation_end(struct call *call, HRESULT result, void **out)
{
	call->view.end.created = ID(created(result, out));
	return call_end(call, result);
}

METHOD(HRESULT, create_queue, DEVICE(CreateCommandQueue), void *self, const void *desc, REFIID iid,
       void **out)
{
	HRESULT result = NEXT(create_queue)(self, desc, iid, out);

	patch_queue(created(result, out));
	return result;
}

METHOD(HRESULT, create_queue1, 75, void *self, const void *desc, REFIID creator, REFIID iid,
       void **out)
{
	HRESULT result = NEXT(create_queue1)(self, desc, creator, iid, out);

	patch_queue(created(result, out));
	return result;
}

METHOD(HRESULT, create_fence, DEVICE(CreateFence), void *self, UINT64 value, UINT flags, REFIID iid,
       void **out)
{
	HRESULT result = NEXT(create_fence)(self, value, flags, iid, out);

	patch_fence(created(result, out));
	return result;
}

static struct call list_begin(UINT type)
{
	return call_begin_if(true, KATRA_KIND_COMMAND_LIST_CREATE, VIEW(create, .type = type));
}

static HRESULT list_end(struct call *call, HRESULT result, void **out)
{
	creation_end(call, result, out);
	patch_list(created(result, out));
	return result;
}

METHOD(HRESULT, create_list, DEVICE(CreateCommandList), void *self, UINT nodes, UINT type,
       void *allocator, void *pipeline, REFIID iid, void **out)
{
	struct call call = list_begin(type);

	return list_end(&call, NEXT(create_list)(self, nodes, type, allocator, pipeline, iid, out),
			out);
}

METHOD(HRESULT, create_list1, 51, void *self, UINT nodes, UINT type, UINT flags, REFIID iid,
       void **out)
{
	struct call call = list_begin(type);

	return list_end(&call, NEXT(create_list1)(self, nodes, type, flags, iid, out), out);
}

struct pipeline_call {
	struct call call;
	uint64_t span;
	struct katra_shader_payload shader;
};

static struct pipeline_call pipeline_begin(enum pipeline_type type,
					   const D3D12_SHADER_BYTECODE *code)
{
	struct pipeline_call pipeline = { CALL(PSO_CREATE, create, .type = type) };

	if (!pipeline.call.span)
		return pipeline;
	pipeline.shader.stage = type == PIPELINE_COMPUTE ? KATRA_STAGE_COMPUTE : KATRA_STAGE_VERTEX;
	/* A DXBC or DXIL container has its checksum after four bytes of magic. */
	if (code && code->pShaderBytecode && code->BytecodeLength >= 12)
		memcpy(&pipeline.shader.input_hash, (const char *)code->pShaderBytecode + 4, 8);
	pipeline.span = katra_span_id();
	katra_write_shader(KATRA_KIND_PSO_CREATE, KATRA_PHASE_BEGIN, pipeline.span,
			   &pipeline.shader);
	return pipeline;
}

static HRESULT pipeline_end(struct pipeline_call *pipeline, HRESULT result, void **out)
{
	if (pipeline->span)
		katra_write_shader(KATRA_KIND_PSO_CREATE, KATRA_PHASE_END, pipeline->span,
				   &pipeline->shader);
	return creation_end(&pipeline->call, result, out);
}

#define PIPELINE_METHOD(name, slot, desc_type, type, code)                                     \
	METHOD(HRESULT, name, slot, void *self, const desc_type *desc, REFIID iid, void **out) \
	{                                                                                      \
		struct pipeline_call pipeline = pipeline_begin(type, desc ? code : NULL);      \
                                                                                               \
		return pipeline_end(&pipeline, NEXT(name)(self, desc, iid, out), out);         \
	}

PIPELINE_METHOD(create_graphics, DEVICE(CreateGraphicsPipelineState),
		D3D12_GRAPHICS_PIPELINE_STATE_DESC, PIPELINE_GRAPHICS, &desc->VS)
PIPELINE_METHOD(create_compute, DEVICE(CreateComputePipelineState),
		D3D12_COMPUTE_PIPELINE_STATE_DESC, PIPELINE_COMPUTE, &desc->CS)
PIPELINE_METHOD(create_from_stream, 47, void, PIPELINE_STREAM, NULL)

METHOD(HRESULT, create_root_signature, DEVICE(CreateRootSignature), void *self, UINT nodes,
       const void *blob, SIZE_T size, REFIID iid, void **out)
{
	struct call call = CALL(ROOT_SIGNATURE_CREATE, root_signature, .bytes = size);

	return creation_end(&call, NEXT(create_root_signature)(self, nodes, blob, size, iid, out),
			    out);
}

#define LIST(...) __VA_ARGS__

/* D3D12_RESOURCE_DESC1 begins as D3D12_RESOURCE_DESC does. */
#define RESOURCE_METHOD(name, slot, parameters, arguments)                                    \
	METHOD(HRESULT, name, slot, void *self, LIST parameters, REFIID iid, void **out)      \
	{                                                                                     \
		struct call call =                                                            \
			CALL(RESOURCE_CREATE, resource, .width = desc ? desc->Width : 0,      \
			     .height = desc ? desc->Height : 0);                              \
		HRESULT result =                                                              \
			creation_end(&call, NEXT(name)(self, LIST arguments, iid, out), out); \
                                                                                              \
		patch_resource(created(result, out));                                         \
		return result;                                                                \
	}

#define DESCRIPTION const D3D12_RESOURCE_DESC *desc, UINT state, const void *clear
#define COMMITTED const void *heap, UINT flags, DESCRIPTION
#define PLACED void *heap, UINT64 offset, DESCRIPTION

RESOURCE_METHOD(create_committed, DEVICE(CreateCommittedResource), (COMMITTED),
		(heap, flags, desc, state, clear))
RESOURCE_METHOD(create_committed1, 53, (COMMITTED, void *session),
		(heap, flags, desc, state, clear, session))
RESOURCE_METHOD(create_committed2, 69, (COMMITTED, void *session),
		(heap, flags, desc, state, clear, session))
RESOURCE_METHOD(create_committed3, 76, (COMMITTED, void *session, UINT count, void *formats),
		(heap, flags, desc, state, clear, session, count, formats))
RESOURCE_METHOD(create_placed, DEVICE(CreatePlacedResource), (PLACED),
		(heap, offset, desc, state, clear))
RESOURCE_METHOD(create_placed1, 70, (PLACED), (heap, offset, desc, state, clear))
RESOURCE_METHOD(create_placed2, 77, (PLACED, UINT count, void *formats),
		(heap, offset, desc, state, clear, count, formats))
RESOURCE_METHOD(create_reserved, DEVICE(CreateReservedResource), (DESCRIPTION),
		(desc, state, clear))

METHOD(void, copy_descriptors, DEVICE(CopyDescriptors), void *self, UINT to_ranges, const void *to,
       const UINT *to_sizes, UINT from_ranges, const void *from, const UINT *from_sizes, UINT type)
{
	struct call call =
		FREQUENT_CALL(DESCRIPTOR_COPY, descriptor_copy, .destination_ranges = to_ranges,
			      .source_ranges = from_ranges, .heap_type = type);

	NEXT(copy_descriptors)(self, to_ranges, to, to_sizes, from_ranges, from, from_sizes, type);
	call_end(&call, S_OK);
}

METHOD(void, copy_simple, DEVICE(CopyDescriptorsSimple), void *self, UINT count,
       D3D12_CPU_DESCRIPTOR_HANDLE to, D3D12_CPU_DESCRIPTOR_HANDLE from, UINT type)
{
	struct call call = FREQUENT_CALL(DESCRIPTOR_WRITE, descriptor_write, .count = count,
					 .heap_type = type);

	NEXT(copy_simple)(self, count, to, from, type);
	call_end(&call, S_OK);
}

METHOD(HRESULT, make_resident, DEVICE(MakeResident), void *self, UINT count, void *objects)
{
	struct call call = CALL(MAKE_RESIDENT, residency, .objects = count);

	return call_end(&call, NEXT(make_resident)(self, count, objects));
}

METHOD(HRESULT, evict, DEVICE(Evict), void *self, UINT count, void *objects)
{
	struct call call = CALL(EVICT, residency, .objects = count);

	return call_end(&call, NEXT(evict)(self, count, objects));
}

METHOD(void, footprints, DEVICE(GetCopyableFootprints), void *self, const void *desc, UINT first,
       UINT count, UINT64 offset, void *layouts, UINT *rows, UINT64 *row_sizes, UINT64 *total)
{
	struct call call = FREQUENT_CALL(COPYABLE_FOOTPRINTS, footprints,
					 .first_subresource = first, .subresources = count);

	NEXT(footprints)(self, desc, first, count, offset, layouts, rows, row_sizes, total);
	call.view.footprints.total_bytes = total ? *total : 0;
	call_end(&call, S_OK);
}

#define PATCH(iid, ...) patch_interface(device, iid, (struct method *const[]){ __VA_ARGS__, NULL })

static void patch_device(void *device)
{
	PATCH(&IID_ID3D12Device, &method_create_queue, &method_create_fence, &method_create_list,
	      &method_create_graphics, &method_create_compute, &method_create_root_signature,
	      &method_create_committed, &method_create_placed, &method_create_reserved,
	      &method_copy_descriptors, &method_copy_simple, &method_make_resident, &method_evict,
	      &method_footprints);
	/* Each refusal is a line in the implementation's log, so stop at the first. */
	(void)(PATCH(&device2, &method_create_from_stream) &&
	       PATCH(&device4, &method_create_list1, &method_create_committed1) &&
	       PATCH(&device8, &method_create_committed2, &method_create_placed1) &&
	       PATCH(&device9, &method_create_queue1) &&
	       PATCH(&device10, &method_create_committed3, &method_create_placed2));
}

FUNCTION(HRESULT, L"d3d12.dll", D3D12CreateDevice, void *adapter, UINT level, REFIID iid,
	 void **out)
{
	HRESULT result = ORIGINAL(D3D12CreateDevice)(adapter, level, iid, out);

	patch_device(created(result, out));
	return result;
}

struct function *const device_functions[] = { &function_D3D12CreateDevice, NULL };
