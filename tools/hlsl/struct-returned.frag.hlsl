// A struct of resources as a return value.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
struct Layer { Texture2D map; SamplerState filter; float scale; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }
Layer make(Texture2D map) {
  Layer layer = { map, smooth, 0.5 };
  return layer;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return shade(make(albedo), uv) + shade(make(detail), uv);
}
