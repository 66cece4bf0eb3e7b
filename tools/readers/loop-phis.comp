// Loops whose phis come out wrong if they are assigned one by one in the wrong order.
#version 460
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) readonly buffer Src { uint src[]; };
layout(set = 0, binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint n = (src[0] & 7u) + 2u, a = src[1] & 63u, b = src[2] & 63u, c = 5u;
    // Phis that read each other through memory.
    for (uint i = 0u; i < n; i++) { uint t = src[a] & 63u; a = src[b] & 63u; b = t; }
    dst[0] = a + 3u * b + 7u * c;
    // A swap, and a rotation.
    for (uint i = 0u; i < n; i++) { uint t = a; a = b; b = t; }
    for (uint i = 0u; i < n; i++) { uint t = a; a = b; b = c; c = t + src[b & 63u]; }
    dst[1] = a + 3u * b + 7u * c;
    // Work in the increment, which a continue reaches too.
    for (uint i = 0u; i < n; i++, c = src[a & 63u], a = src[b & 63u], b = c) {
        if ((src[i] & 1u) == 0u) continue;
        dst[64u + i] = a;
    }
    dst[2] = a + 3u * b + 7u * c;
    // Several counters in the increment.
    for (uint i = 0u, j = 9u; i < n; c += src[i] ^ src[j], i++, j += src[i] & 3u) {}
    dst[3] = a + 3u * b + 7u * c;
    // Values of the last iteration, and of the one before, used afterwards.
    uint k = 0u;
    do { c = a; a = src[a & 63u]; b += src[k]; } while (++k < n);
    dst[4] = a + 3u * b + 7u * c;
    // A test at the end that reads the old counter.
    do { uint t = src[a & 63u]; a = src[b & 63u]; b = t; } while (src[k++ & 63u] % 5u != 0u && k < 40u);
    dst[5] = a + 3u * b + 7u * c;
    // Work in the test.
    uint x;
    for (k = 0u; x = src[k] + a, k < n; k++, a += x) {}
    c ^= x;
    dst[6] = a + 3u * b + 7u * c;
    // An inner loop that carries the outer one's values.
    for (uint i = 0u; i < n; i++) {
        for (uint j = 0u; j < i; j++, c += src[j + i], b = a, a = src[c & 63u]) {}
    }
    dst[7] = a + 3u * b + 7u * c;
    // One place that the body accesses, and so do the increment and the code after the loop.
    for (uint i = 0u; i < n; dst[80u + i] += i, i++) dst[80u + i] = src[i];
    for (k = 0u; dst[96u + k] = k, k < n; k++) {}
    dst[96u + k] += c;
}
