// A texture is assigned and used under the same condition.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map;
  if (mode > 0) map = albedo;
  float4 colour = weight;
  if (mode > 0) colour *= map.Sample(smooth, uv);
  return colour;
}
