#version 450
#extension GL_GOOGLE_include_directive : require
#include "square.glsl"

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Squares { uint squares[]; };

void main() { squares[gl_GlobalInvocationID.x] = square(gl_GlobalInvocationID.x); }
