// Values that are read before a loop, which then overwrites the place that they came from.
#version 460
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) readonly buffer Src { uint src[]; };
layout(set = 0, binding = 1) buffer Dst { uint dst[]; };
shared uvec2 pair;

void main() {
    uint n = (src[0] & 7u) + 2u;
    dst[0] = src[1];
    dst[src[2] & 1u] += 1u;
    uint first = dst[0];
    for (uint i = 0u; i < n; i++) dst[i] = dst[i] * 3u + first;

    pair = uvec2(src[3], src[4]);
    barrier();
    uvec2 old = pair;
    for (uint i = 0u; i < n; i++) pair = pair * 3u + old.yx;
    barrier();
    dst[20] = pair.x ^ pair.y;
}
