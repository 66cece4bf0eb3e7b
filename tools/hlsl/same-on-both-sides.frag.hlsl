// Both sides of a branch assign the same texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map;
  float scale;
  if (mode > 0) { map = albedo; scale = 1; } else { map = albedo; scale = weight; }
  return map.Sample(smooth, uv * scale);
}
