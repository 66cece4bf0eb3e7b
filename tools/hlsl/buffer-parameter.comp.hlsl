// Structured buffers as parameters.
StructuredBuffer<float4> source : register(t0);
RWStructuredBuffer<float4> result : register(u1);
void copy(StructuredBuffer<float4> from, RWStructuredBuffer<float4> to, uint i) { to[i] = from[i] * 2; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  copy(source, result, id.x);
}
