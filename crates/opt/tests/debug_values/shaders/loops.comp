#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[64]; };
layout(binding = 1) buffer Output { uint dst[64]; };

struct Range { uint low; uvec2 high; };

uint sum(uint values[4]) {
  uint result = 0u;
  for (int i = 0; i < 4; i++) {
    result += values[i];
    dst[gl_LocalInvocationIndex + 40u] = result;
  }
  return result;
}

uint after(uint kept[4], inout uint changed[4], uint at) {
  uint before = kept[at & 3u];
  changed[1] = before;
  dst[gl_LocalInvocationIndex + 44u] = before;
  return before;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint values[4];
  for (uint i = 0u; i < 4u; i++) values[i] = src[lane + i] & 15u;
  dst[lane] = sum(values);

  // A copy that outlives a change of its original.
  uint old[4] = values;
  dst[lane + 4u] = old[src[9] & 3u];
  values[2] = 99u;
  dst[lane + 8u] = after(values, values, src[10]);
  dst[lane + 12u] = values[src[11] & 3u];

  // Unrolled, and left from any of its copies.
  uint at = 0u;
  [[unroll]] for (; at < 4u; at++) {
    if ((src[lane + at + 12u] & 1u) == 0u) break;
  }
  uint stopped = at;
  dst[lane + 16u] = 1u;

  // One value is hoisted, and another sinks within an iteration.
  Range range = Range(src[20], uvec2(src[21], lane));
  uint last = 0u;
  bool found = false;
  for (uint i = 0u; i < (src[22] & 3u) + 3u; i++) {
    uint hoisted = range.low * 7u;
    uint rare = src[i + 24u] * 9u;
    last = hoisted + i;
    dst[lane + 20u] = last;
    if ((src[i + lane + 32u] & 1u) == 0u) dst[lane + 24u] = rare;
    if ((src[i + lane + 40u] & 3u) == 0u) { found = true; break; }
  }
  dst[lane + 28u] = range.high.x;
}
