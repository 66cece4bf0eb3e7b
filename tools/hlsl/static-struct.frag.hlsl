// A static struct and a static array of resources, with initializers.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
struct Layer { Texture2D map; SamplerState filter; };
static const Layer base = { albedo, smooth };
static Layer layers[2] = { { detail, smooth }, { albedo, smooth } };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  uint width, height;
  base.map.GetDimensions(width, height);
  Layer top = layers[0];
  return top.map.Sample(base.filter, uv / width);
}
