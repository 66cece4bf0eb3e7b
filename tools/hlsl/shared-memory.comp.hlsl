// Shared memory is passed to a function by reference.
StructuredBuffer<float4> source : register(t0);
RWStructuredBuffer<float4> result : register(u1);
groupshared float4 tile[4];
void scale(inout float4 value) { value *= 2; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  tile[id.x] = source[id.x];
  scale(tile[id.x]);
  GroupMemoryBarrierWithGroupSync();
  result[id.x] = tile[3 - id.x];
}
