// SPDX-License-Identifier: MIT
#include "graphics.h"
#include "program.h"

#include <d3d11.h>
#include <d3dcompiler.h>

#define SIZE 128

static ID3D11Device *device;
static ID3D11DeviceContext *context;
static IDXGISwapChain *swapchain;
static ID3D11RenderTargetView *target;
static ID3DBlob *costly_code;

static const char triangle[] = "float4 main(uint i : SV_VertexID) : SV_Position {"
			       "	return float4(i == 1, i == 2, 0, 1);"
			       "}";
static const char plain[] = "float4 main() : SV_Target { return 1; }";

/*
 * The HLSL compiler keeps all of this. The driver's optimiser needs a pass for each branch, which
 * takes long, and is left with a constant, which costs nothing to draw.
 */
static const char costly[] = "#define X4(a) a a a a\n"
			     "#define STEP [branch] if (x > -2) { X4(X4(x = sin(x);)) }\n"
			     "float4 main() : SV_Target {"
			     "	float x = 1;"
			     "	X4(X4(X4(STEP) STEP STEP))"
			     "	return x;"
			     "}";

static ID3DBlob *compile(const char *text, const char *profile)
{
	ID3DBlob *code;

	OK(D3DCompile(text, strlen(text), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL));
	return code;
}

static void use_vertex_shader(ID3DBlob *code)
{
	ID3D11VertexShader *shader;

	OK(ID3D11Device_CreateVertexShader(device, ID3D10Blob_GetBufferPointer(code),
					   ID3D10Blob_GetBufferSize(code), NULL, &shader));
	ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0);
}

static void use_pixel_shader(ID3DBlob *code)
{
	ID3D11PixelShader *shader;

	OK(ID3D11Device_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(code),
					  ID3D10Blob_GetBufferSize(code), NULL, &shader));
	ID3D11DeviceContext_PSSetShader(context, shader, NULL, 0);
}

void graphics_start(void)
{
	DXGI_SWAP_CHAIN_DESC desc = {
		.BufferDesc = { SIZE, SIZE, .Format = DXGI_FORMAT_B8G8R8A8_UNORM },
		.SampleDesc.Count = 1,
		.BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
		.BufferCount = 1,
		.OutputWindow = CreateWindowA("static", "", WS_POPUP | WS_VISIBLE, 0, 0, SIZE, SIZE,
					      NULL, NULL, NULL, NULL),
		.Windowed = TRUE,
	};
	const D3D11_VIEWPORT viewport = { .Width = SIZE, .Height = SIZE, .MaxDepth = 1 };
	ID3D11Resource *image;

	OK(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
					 D3D11_SDK_VERSION, &desc, &swapchain, &device, NULL,
					 &context));
	OK(IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Resource, (void **)&image));
	OK(ID3D11Device_CreateRenderTargetView(device, image, NULL, &target));
	ID3D11Resource_Release(image);
	ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
	ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
	use_vertex_shader(compile(triangle, "vs_4_0"));
	use_pixel_shader(compile(plain, "ps_4_0"));
	costly_code = compile(costly, "ps_4_0");
}

void graphics_use_new_shader(void)
{
	use_pixel_shader(costly_code);
}

void graphics_draw(int frame)
{
	const float sky[] = { 0, 0, (float)(frame % 256) / 256, 1 };

	ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, NULL);
	ID3D11DeviceContext_ClearRenderTargetView(context, target, sky);
	ID3D11DeviceContext_Draw(context, 3, 0);
}

void graphics_present(void)
{
	MSG message;

	OK(IDXGISwapChain_Present(swapchain, 0, 0));
	while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
		DispatchMessageA(&message);
}

void graphics_end(void)
{
	ID3D11DeviceContext_ClearState(context);
	ID3D11RenderTargetView_Release(target);
	CHECK(!IDXGISwapChain_Release(swapchain));
}
