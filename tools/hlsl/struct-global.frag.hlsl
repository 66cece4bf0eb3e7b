// A struct of resources at global scope.
struct Pair { Texture2D map; SamplerState filter; };
Pair pair : register(t0);
float4 read(Pair from, float2 uv) { return from.map.Sample(from.filter, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(pair, uv);
}
