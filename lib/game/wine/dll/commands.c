// SPDX-License-Identifier: MIT
/* Queues, command lists and resources. */
#include "dll.h"

#include <d3d12.h>

#define QUEUE(name) SLOT(ID3D12CommandQueue, name)
#define LIST(name) SLOT(ID3D12GraphicsCommandList, name)
#define RESOURCE(name) SLOT(ID3D12Resource, name)

METHOD(void, execute_lists, QUEUE(ExecuteCommandLists), void *self, UINT count, void *lists)
{
	struct call call = CALL(QUEUE_SUBMIT, submit, .queue = ID(self), .lists = count);

	NEXT(execute_lists)(self, count, lists);
	call_end(&call, S_OK);
}

METHOD(HRESULT, queue_signal, QUEUE(Signal), void *self, void *fence, UINT64 value)
{
	struct call call =
		CALL(SIGNAL, fence, .queue = ID(self), .fence = ID(fence), .value = value);

	note_fence_signal(fence, value);
	return call_end(&call, NEXT(queue_signal)(self, fence, value));
}

METHOD(HRESULT, queue_wait, QUEUE(Wait), void *self, void *fence, UINT64 value)
{
	struct call call = CALL(WAIT, fence, .queue = ID(self), .fence = ID(fence), .value = value);

	return call_end(&call, NEXT(queue_wait)(self, fence, value));
}

void patch_queue(void *object)
{
	static struct method *const methods[] = { &method_execute_lists, &method_queue_signal,
						  &method_queue_wait, NULL };

	patch_interface(object, &IID_ID3D12CommandQueue, methods);
}

METHOD(HRESULT, close_list, LIST(Close), void *self)
{
	struct call call = FREQUENT_CALL(CMDLIST_CLOSE, list, .list = ID(self));

	return call_end(&call, NEXT(close_list)(self));
}

METHOD(HRESULT, reset_list, LIST(Reset), void *self, void *allocator, void *pipeline)
{
	struct call call = FREQUENT_CALL(CMDLIST_RESET, list, .list = ID(self));

	return call_end(&call, NEXT(reset_list)(self, allocator, pipeline));
}

METHOD(void, copy_buffer, LIST(CopyBufferRegion), void *self, void *to, UINT64 to_offset,
       void *from, UINT64 from_offset, UINT64 bytes)
{
	struct call call = FREQUENT_CALL(RESOURCE_UPLOAD, upload, .destination = ID(to),
					 .source = ID(from), .bytes = bytes);

	NEXT(copy_buffer)(self, to, to_offset, from, from_offset, bytes);
	call_end(&call, S_OK);
}

METHOD(void, copy_texture, LIST(CopyTextureRegion), void *self,
       const D3D12_TEXTURE_COPY_LOCATION *to, UINT x, UINT y, UINT z,
       const D3D12_TEXTURE_COPY_LOCATION *from, const D3D12_BOX *box)
{
	struct call call = FREQUENT_CALL(RESOURCE_UPLOAD, upload, .destination = ID(to->pResource),
					 .source = ID(from->pResource));

	NEXT(copy_texture)(self, to, x, y, z, from, box);
	call_end(&call, S_OK);
}

METHOD(void, copy_resource, LIST(CopyResource), void *self, void *to, void *from)
{
	struct call call =
		FREQUENT_CALL(RESOURCE_UPLOAD, upload, .destination = ID(to), .source = ID(from));

	NEXT(copy_resource)(self, to, from);
	call_end(&call, S_OK);
}

METHOD(void, barrier, LIST(ResourceBarrier), void *self, UINT count, const void *barriers)
{
	struct call call = FREQUENT_CALL(RESOURCE_BARRIER, list, .list = ID(self), .count = count);

	NEXT(barrier)(self, count, barriers);
	call_end(&call, S_OK);
}

METHOD(void, execute_indirect, LIST(ExecuteIndirect), void *self, void *signature, UINT most,
       void *arguments, UINT64 arguments_offset, void *counts, UINT64 counts_offset)
{
	struct call call = FREQUENT_CALL(CMDLIST_EXECUTE, list, .list = ID(self), .count = most);

	NEXT(execute_indirect)
	(self, signature, most, arguments, arguments_offset, counts, counts_offset);
	call_end(&call, S_OK);
}

void patch_list(void *object)
{
	static struct method *const methods[] = { &method_close_list,	    &method_reset_list,
						  &method_copy_buffer,	    &method_copy_texture,
						  &method_copy_resource,    &method_barrier,
						  &method_execute_indirect, NULL };

	patch_interface(object, &IID_ID3D12GraphicsCommandList, methods);
}

METHOD(HRESULT, map, RESOURCE(Map), void *self, UINT subresource, const void *range, void **data)
{
	struct call call =
		FREQUENT_CALL(MAP, map, .resource = ID(self), .subresource = subresource);

	return call_end(&call, NEXT(map)(self, subresource, range, data));
}

METHOD(void, unmap, RESOURCE(Unmap), void *self, UINT subresource, const void *range)
{
	struct call call =
		FREQUENT_CALL(UNMAP, map, .resource = ID(self), .subresource = subresource);

	NEXT(unmap)(self, subresource, range);
	call_end(&call, S_OK);
}

METHOD(HRESULT, write_subresource, RESOURCE(WriteToSubresource), void *self, UINT subresource,
       const void *box, const void *data, UINT row_pitch, UINT slice_pitch)
{
	struct call call = FREQUENT_CALL(RESOURCE_UPLOAD, upload, .destination = ID(self));

	return call_end(&call, NEXT(write_subresource)(self, subresource, box, data, row_pitch,
						       slice_pitch));
}

void patch_resource(void *object)
{
	static struct method *const methods[] = { &method_map, &method_unmap,
						  &method_write_subresource, NULL };

	patch_interface(object, &IID_ID3D12Resource, methods);
}
