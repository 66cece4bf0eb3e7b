#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[64]; };
layout(binding = 1) buffer Output { uint dst[64]; };

uint total;

uint mixed(uint x, uint shift) {
  uint high = x >> shift;
  return x ^ high;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint a = src[lane], b = src[lane + 4u];
  total = a & 255u;

  // Sinks into the branch, past a second assignment to one of the variables.
  uint sunk = a * 3u;
  uint twice = b * 5u;
  uint copy = twice;
  twice = lane;
  dst[lane] = twice;
  if ((a & 1u) == 0u) {
    dst[lane + 4u] = sunk + copy;
  }

  // Becomes a select; `unread` gets none.
  uint picked = 7u, unread = 1u;
  if ((b & 1u) == 0u) {
    uint inner = mixed(a, 3u);
    picked = inner;
    unread = 2u;
  }
  dst[lane + 8u] = picked;

  // A whole construct is dead.
  uint dead = 0u;
  for (uint i = 0u; i < (a & 3u) + 1u; i++) dead += 5u;
  dst[lane + 12u] = mixed(a, 1u) + mixed(b, 2u);

  // The second product is the first, and a lane of the vector is never read.
  uint first = a * b;
  total += first;
  uint second = a * b;
  uvec3 wide = uvec3(src[lane + 8u]) + uvec3(1u, 2u, 3u);
  wide.z = b;
  uvec3 scaled = wide * wide;
  int negative = int(scaled.x);
  dst[lane + 16u] = second + uint(negative) * scaled.y;
  dst[lane + 20u] = total;

  // A narrow value is replaced by one that nothing needs.
  uint8_t narrow = uint8_t(a);
  dst[lane + 24u] = uint(narrow);
  narrow += uint8_t(3);
  dst[lane + 28u] = 0u;
}
