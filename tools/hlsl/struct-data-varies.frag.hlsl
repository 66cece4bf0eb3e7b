// The data in a struct of resources depends on a branch; its resources do not.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };
struct Layer { Texture2D map; SamplerState filter; float scale; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Layer layer = { albedo, smooth, 1 };
  if (mode > 2) layer.scale = weight;
  for (int i = 0; i < mode; i++) layer.scale += 1;
  return shade(layer, uv);
}
