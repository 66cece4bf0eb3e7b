// A branch on a uniform chooses the texture.
// Refused: "albedo" or "detail": which descriptor is meant is known only at run time
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
cbuffer Settings : register(b8) { int mode; float weight; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map;
  if (mode > 0) map = albedo; else map = detail;
  return map.Sample(smooth, uv);
}
