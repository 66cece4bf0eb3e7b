#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Squares { uint squares[]; };

uint square(uint x) { return x * x; }

void main() { squares[gl_GlobalInvocationID.x] = square(gl_GlobalInvocationID.x); }
