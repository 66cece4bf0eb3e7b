// Resources and data in one local struct.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
struct Layer { Texture2D map; SamplerState filter; float scale; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Layer layer;
  layer.map = albedo;
  layer.filter = smooth;
  layer.scale = 2;
  return layer.map.Sample(layer.filter, uv * layer.scale);
}
