// An atomic on a texture that is a parameter.
RWTexture2D<uint> counts : register(u0);
void count(RWTexture2D<uint> on, uint2 at) { InterlockedAdd(on[at], 1); }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  count(counts, id.xy);
}
