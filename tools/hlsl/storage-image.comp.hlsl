// A writable texture in a local and a parameter.
RWTexture2D<float4> canvas : register(u0);
void paint(RWTexture2D<float4> on, uint2 at) { on[at] = on[at] + 1; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  RWTexture2D<float4> target = canvas;
  paint(target, id.xy);
}
