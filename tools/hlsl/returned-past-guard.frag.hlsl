// A function with a run-time early return leaves the same texture on each path.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };
struct Layer { Texture2D map; SamplerState filter; float scale; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }
Layer make() {
  Layer layer = { albedo, smooth, 1 };
  if (mode == 0) return layer;
  layer.scale = weight;
  return layer;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return shade(make(), uv);
}
