// An element that is chosen at run time is passed on.
Texture2D maps[4] : register(t2);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };
float4 read(Texture2D map, float2 uv) { return map.Sample(smooth, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(maps[mode], uv);
}
