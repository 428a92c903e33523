// SPDX-License-Identifier: MIT
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 1) in;
layout(constant_id = 0) const uint seed = 0;
layout(constant_id = 1) const uint complexity = 1;
layout(push_constant) uniform Constants { uint steps; };
layout(binding = 0) buffer Output { uint result; };

void main()
{
	uint x = gl_WorkGroupID.x + seed;

	// Unrolled, this gives the compiler its work.
	[[unroll]] for (uint i = 0; i < complexity; i++) {
		x = (x ^ x >> 15) * (2 * i + 0x2c1b3c6du);
		x = (x ^ x >> 12) * (2 * seed + 0x297a2d39u);
	}
	for (uint i = 0; i < steps; i++)
		x = (x ^ x >> 15) * 0x2c1b3c6du + i;
	atomicXor(result, x);
}
