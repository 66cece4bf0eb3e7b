// A struct of resources as a parameter.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
struct Layer { Texture2D map; SamplerState filter; float scale; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Layer layer = { albedo, smooth, 3 };
  return shade(layer, uv);
}
