// A vertex shader samples through a struct of resources.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
struct Layer { Texture2D map; SamplerState filter; float scale; };
float height(Layer layer, float2 uv) { return layer.map.SampleLevel(layer.filter, uv, 0).r * layer.scale; }

float4 main(float3 position : POSITION, float2 uv : TEXCOORD0) : SV_Position {
  Layer layer = { albedo, smooth, 4 };
  return float4(position + float3(0, height(layer, uv), 0), 1);
}
