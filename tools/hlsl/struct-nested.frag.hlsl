// Structs of resources inside a struct, copied whole.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
struct Layer { Texture2D map; SamplerState filter; float scale; };
struct Material { Layer base; Layer top; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Material material;
  material.base.map = albedo;
  material.base.filter = smooth;
  material.base.scale = 1;
  material.top = material.base;
  material.top.map = detail;
  Material copy = material;
  return shade(copy.base, uv) * shade(copy.top, uv);
}
